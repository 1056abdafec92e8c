package dev.skerry.features.access;

import dev.skerry.engine.codec.Bytes;
import java.security.GeneralSecurityException;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The one kind of signature that Skerry makes. */
public final class Hmac {
  private Hmac() {}

  public static byte[] sha256(byte[] key, Bytes content) {
    try {
      var mac = Mac.getInstance("HmacSHA256");
      mac.init(new SecretKeySpec(key, "HmacSHA256"));
      mac.update(content.array(), content.offset(), content.length());
      return mac.doFinal();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
