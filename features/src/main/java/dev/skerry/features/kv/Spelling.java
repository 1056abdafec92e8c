package dev.skerry.features.kv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.codec.Bytes;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.Optional;

/** How keys, values and deadlines are written in JSON, by either door. */
public final class Spelling {
  public static final String NOT_BASE64 = " must be base64 in the standard alphabet, with padding";

  private Spelling() {}

  /** Whether the bytes are strict UTF-8. */
  public static boolean isText(Bytes bytes) {
    var in = ByteBuffer.wrap(bytes.array(), bytes.offset(), bytes.length());
    var out = CharBuffer.allocate(Math.min(bytes.length(), 4096) + 1);
    var decoder = UTF_8.newDecoder();
    var result = decoder.decode(in, out, true);
    while (result.isOverflow()) {
      result = decoder.decode(in, out.clear(), true);
    }
    return !result.isError();
  }

  public static Optional<Bytes> fromBase64(String text) {
    try {
      return text.length() % 4 == 0
          ? Optional.of(Bytes.of(Base64.getDecoder().decode(text)))
          : Optional.empty();
    } catch (IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  /** Unlike an Instant's own form, this drops the fraction's trailing zeros. */
  public static String time(long unixMillis) {
    return DateTimeFormatter.ISO_OFFSET_DATE_TIME.format(
        Instant.ofEpochMilli(unixMillis).atOffset(ZoneOffset.UTC));
  }
}
