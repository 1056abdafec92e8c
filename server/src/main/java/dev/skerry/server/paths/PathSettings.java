package dev.skerry.server.paths;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A null password is the admin token. */
public record PathSettings(
    String username,
    @Nullable String password,
    Duration sessionTimeout,
    int maxMessageBytes,
    int maxConnections) {
  public static final PathSettings DEFAULT =
      new PathSettings("admin", null, Duration.ofHours(1), 64 << 20, 1024);

  @Override
  public String toString() {
    return "PathSettings for " + username;
  }
}
