package dev.skerry.server.webhooks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.access.Hmac;
import dev.skerry.server.access.AdminToken;
import dev.skerry.server.access.Secrets;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** What deliveries are signed with. It never shows in a log or a message. */
public final class SigningKey {
  public static final String VARIABLE = "SUBSTRATE_SIGNING_KEY";
  private static final int MIN_BYTES = 24;

  private final byte[] secret;
  private final boolean revealsAdminToken;

  private SigningKey(byte[] secret, boolean revealsAdminToken) {
    this.secret = secret;
    this.revealsAdminToken = revealsAdminToken;
  }

  /**
   * The given key; else the one that the protocol derives from an admin token that the operator
   * chose; else the one kept in the file.
   */
  public static SigningKey choose(
      @Nullable String given, AdminToken token, boolean tokenWasChosen, Path file)
      throws IOException {
    if (given == null && tokenWasChosen) {
      return new SigningKey(token.after("substrate-signing-v1:"), true);
    }
    var secret = (given == null ? Secrets.keptIn(file) : given).getBytes(UTF_8);
    if (secret.length < MIN_BYTES) {
      throw new Failure(
          Failure.Code.INVALID,
          "the webhook key in %s must be at least %d bytes"
              .formatted(given == null ? file : VARIABLE, MIN_BYTES));
    }
    return new SigningKey(secret, token.isPartOf(secret));
  }

  public boolean revealsAdminToken() {
    return revealsAdminToken;
  }

  String sign(long timestamp, Bytes id, Bytes body) {
    var content = Bytes.utf8(timestamp + "." + id + ".").concat(body);
    return Base64.getUrlEncoder().withoutPadding().encodeToString(Hmac.sha256(secret, content));
  }
}
