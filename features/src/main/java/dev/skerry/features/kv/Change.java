package dev.skerry.features.kv;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import org.jspecify.annotations.Nullable;

/**
 * An operation as the feed records it.
 *
 * @param value null for a delete, and in a feed that keeps keys only
 * @param expiresAt Unix milliseconds, or 0 for never
 */
public record Change(Bytes key, boolean isPut, @Nullable Bytes value, long expiresAt) {
  private static final int PUT = 1;
  private static final int HAS_VALUE = 2;

  static final Codec<Change> CODEC = new Codec<>((out, change) -> change.write(out), Change::read);

  long bytes() {
    return key.length() + (value == null ? 0L : value.length());
  }

  Change withoutValue() {
    return new Change(key, isPut, null, expiresAt);
  }

  private void write(Encoder out) {
    out.octet((isPut ? PUT : 0) | (value == null ? 0 : HAS_VALUE)).unsigned(expiresAt).sized(key);
    if (value != null) {
      out.sized(value);
    }
  }

  private static Change read(Decoder in) {
    int flags = in.octet();
    long expiresAt = in.unsigned();
    return new Change(
        in.sized(), (flags & PUT) != 0, (flags & HAS_VALUE) == 0 ? null : in.sized(), expiresAt);
  }
}
