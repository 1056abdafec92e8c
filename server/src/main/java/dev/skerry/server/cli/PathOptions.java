package dev.skerry.server.cli;

import dev.skerry.engine.Failure;
import dev.skerry.server.paths.PathSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of the path protocol. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class PathOptions {
  static final String PASSWORD_VARIABLE = "SKERRY_PATHS_PASSWORD";

  @Option(
      names = "--paths-username",
      paramLabel = "NAME",
      defaultValue = "admin",
      description =
          "The path protocol's user. Its password is "
              + PASSWORD_VARIABLE
              + ", or else the admin token. Default: admin")
  private String username;

  @Option(
      names = "--paths-session-timeout-secs",
      paramLabel = "N",
      defaultValue = "3600",
      description = "Default: 3600")
  private int sessionTimeoutSeconds;

  @Option(
      names = "--paths-max-message-size",
      paramLabel = "BYTES",
      defaultValue = "67108864",
      description = "Default: 67108864")
  private int maxMessageBytes;

  @Option(
      names = "--paths-max-connections",
      paramLabel = "N",
      defaultValue = "1024",
      description = "Default: 1024")
  private int maxConnections;

  PathSettings settings(@Nullable String password) {
    check(!username.isBlank(), "--paths-username must not be empty");
    check(password == null || !password.isEmpty(), PASSWORD_VARIABLE + " must not be empty");
    check(sessionTimeoutSeconds > 0, "--paths-session-timeout-secs must be at least 1");
    check(
        maxMessageBytes >= 1 << 10 && maxMessageBytes <= 256 << 20,
        "--paths-max-message-size must be from 1 KiB to 256 MiB, in bytes");
    check(maxConnections > 0, "--paths-max-connections must be at least 1");
    return new PathSettings(
        username.strip(),
        password,
        Duration.ofSeconds(sessionTimeoutSeconds),
        maxMessageBytes,
        maxConnections);
  }

  private static void check(boolean holds, String rule) {
    if (!holds) {
      throw new Failure(Failure.Code.INVALID, rule);
    }
  }
}
