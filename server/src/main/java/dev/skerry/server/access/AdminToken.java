package dev.skerry.server.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.Failure;
import dev.skerry.engine.TimeSource;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.access.Credentials;
import java.io.IOException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The credential that may do everything. It never shows in a log or a message. */
public final class AdminToken {
  public static final String VARIABLE = "SKERRY_ADMIN_TOKEN";

  private static final int MIN_BYTES = 24;
  private static final String SCHEME = "Bearer ";

  private final byte[] secret;

  private AdminToken(byte[] secret) {
    this.secret = secret;
  }

  /** Throws if the token is weak, or could not be sent in a header. */
  public static AdminToken of(String token, String source) {
    var secret = token.strip().getBytes(UTF_8);
    if (secret.length < MIN_BYTES || token.strip().chars().anyMatch(Character::isISOControl)) {
      throw new Failure(
          Failure.Code.INVALID,
          "the admin token in %s must be one line of at least %d bytes"
              .formatted(source, MIN_BYTES));
    }
    return new AdminToken(secret);
  }

  /** Reads the file, after making it with a random token if it does not exist. */
  public static AdminToken keptIn(Path file) throws IOException {
    return of(Secrets.keptIn(file), file.toString());
  }

  /** Throws unless the {@code Authorization} header carries this token. */
  public void check(@Nullable String authorization) {
    if (!matches(bearerIn(authorization).getBytes(ISO_8859_1))) {
      throw new Failure(Failure.Code.UNAUTHORIZED, "the token is not valid");
    }
  }

  public boolean matches(byte[] offered) {
    return MessageDigest.isEqual(offered, secret);
  }

  /** The token's own bytes, behind a prefix. */
  public byte[] after(String prefix) {
    return Bytes.utf8(prefix).concat(Bytes.of(secret)).toArray();
  }

  public boolean isPartOf(byte[] other) {
    return new String(other, ISO_8859_1).contains(new String(secret, ISO_8859_1));
  }

  /** Other tokens are signed with a key that is derived from this token. */
  public Gate gate(UUID database, TimeSource time) {
    return new Gate(this, new Credentials(secret, database, time), time);
  }

  static String bearerIn(@Nullable String authorization) {
    if (authorization == null
        || !authorization.regionMatches(true, 0, SCHEME, 0, SCHEME.length())) {
      throw new Failure(Failure.Code.UNAUTHORIZED, "send the header Authorization: Bearer TOKEN");
    }
    return authorization.substring(SCHEME.length()).trim();
  }
}
