package dev.skerry.features.kv;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import org.jspecify.annotations.Nullable;

/**
 * What is stored under a key. A large value is kept in a row of its own, so that whatever needs
 * only the version, the expiry or the length does not read it.
 *
 * @param version the sequence, in the scope's feed, of the put that wrote it
 * @param expiresAt Unix milliseconds, or 0 for never
 * @param inlineValue null if the value is stored apart
 */
public record KeyRow(long version, long expiresAt, int length, @Nullable Bytes inlineValue) {
  private static final int MAX_INLINE_BYTES = 8 * 1024;
  private static final int EXPIRES = 1;
  private static final int VALUE_APART = 2;

  static final Codec<KeyRow> CODEC = new Codec<>((out, row) -> row.write(out), KeyRow::read);

  static KeyRow of(long version, long expiresAt, Bytes value) {
    return new KeyRow(
        version, expiresAt, value.length(), value.length() <= MAX_INLINE_BYTES ? value : null);
  }

  boolean isLive(long now) {
    return expiresAt == 0 || now < expiresAt;
  }

  long bytesApart() {
    return inlineValue == null ? length : 0;
  }

  private void write(Encoder out) {
    out.octet((expiresAt == 0 ? 0 : EXPIRES) | (inlineValue == null ? VALUE_APART : 0));
    out.unsigned(version);
    if (expiresAt != 0) {
      out.unsigned(expiresAt);
    }
    if (inlineValue == null) {
      out.unsigned(length);
    } else {
      out.raw(inlineValue);
    }
  }

  private static KeyRow read(Decoder in) {
    int flags = in.octet();
    long version = in.unsigned();
    long expiresAt = (flags & EXPIRES) == 0 ? 0 : in.unsigned();
    if ((flags & VALUE_APART) != 0) {
      return new KeyRow(version, expiresAt, (int) in.unsigned(), null);
    }
    var value = in.rest();
    return new KeyRow(version, expiresAt, value.length(), value);
  }
}
