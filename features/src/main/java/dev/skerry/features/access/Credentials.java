package dev.skerry.features.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.Failure;
import dev.skerry.engine.TimeSource;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.UUID;

/** A token is its claims and their signature, so minting stores nothing. */
public final class Credentials {

  private static final int MAX_BYTES = 16_384;

  private static final Base64.Encoder BASE64 = Base64.getUrlEncoder().withoutPadding();

  private final byte[] key;
  private final TimeSource time;

  /** The key is derived from the secret and from the database's id, so tokens fit no other. */
  public Credentials(byte[] secret, UUID database, TimeSource time) {
    key = sign(secret, "skerry credentials v1 " + database);
    this.time = time;
  }

  public JsonText mint(TokenKind kind, Payload claims) {
    long expiresAt = Claims.of(kind, claims).expiresAt();
    long life = expiresAt - time.wallMillis();
    if (life <= 0 || life > kind.longestLife.toMillis()) {
      throw Payload.invalid(
          "expires_at_ms must be within the next " + kind.longestLife.toHours() + " h");
    }
    var token = signed(kind.prefix + BASE64.encodeToString(claims.asText().bytes().toArray()));
    if (token.length() > MAX_BYTES) {
      throw Payload.invalid("these claims would make a token of more than " + MAX_BYTES + " bytes");
    }
    return JsonBuilder.object().put("token", token).put("expires_at_ms", expiresAt).build();
  }

  /** Checks the signature and the expiry, but not revocation. */
  public Claims verify(TokenKind kind, String token) {
    int dot = token.lastIndexOf('.');
    if (token.length() > MAX_BYTES
        || !token.startsWith(kind.prefix)
        || dot < kind.prefix.length()
        || !MessageDigest.isEqual(
            token.getBytes(UTF_8), signed(token.substring(0, dot)).getBytes(UTF_8))) {
      throw new Failure(Failure.Code.UNAUTHORIZED, "the token is not valid");
    }
    var text = Base64.getUrlDecoder().decode(token.substring(kind.prefix.length(), dot));
    var claims = Claims.of(kind, new Payload("claims", new JsonText(Bytes.of(text))));
    claims.checkNotExpired(time);
    return claims;
  }

  private String signed(String content) {
    return content + "." + BASE64.encodeToString(sign(key, content));
  }

  private static byte[] sign(byte[] key, String content) {
    return Hmac.sha256(key, Bytes.utf8(content));
  }
}
