package dev.skerry.engine.common;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import java.util.Base64;
import java.util.function.Function;

/** Page tokens and cursors: checksummed, so that a mistyped one is refused and not misread. */
public final class Tokens {
  private Tokens() {}

  public static String spell(Encoder content) {
    return Base64.getUrlEncoder().withoutPadding().encodeToString(content.checksum().toArray());
  }

  public static <T> T read(String token, String refusal, Function<Decoder, T> content) {
    try {
      return content.apply(Decoder.checksummed(Bytes.of(Base64.getUrlDecoder().decode(token))));
    } catch (IllegalArgumentException | Decoder.Malformed e) {
      throw new Failure(Failure.Code.MALFORMED, refusal);
    }
  }
}
