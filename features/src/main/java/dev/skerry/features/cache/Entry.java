package dev.skerry.features.cache;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonText;
import org.jspecify.annotations.Nullable;

/**
 * The row of a key. It holds a small value itself; all other content is in rows of its generation.
 *
 * @param expiresAt 0 for never
 * @param generation 0 if it owns no rows
 * @param mark the position of a list's front or of a set's next element, or the number of a sorted
 *     set's newest node
 */
record Entry(
    Kind kind, long expiresAt, @Nullable JsonText inline, long generation, long size, long mark) {
  static final Codec<Entry> CODEC = new Codec<>((out, entry) -> entry.write(out), Entry::read);

  static Entry holding(JsonText value, long expiresAt) {
    return new Entry(Kind.VALUE, expiresAt, value, 0, 0, 0);
  }

  static Entry empty(Kind kind, long generation) {
    return new Entry(kind, 0, null, generation, 0, 0);
  }

  boolean isLive(long now) {
    return expiresAt == 0 || now < expiresAt;
  }

  Entry expiringAt(long time) {
    return new Entry(kind, time, inline, generation, size, mark);
  }

  Entry grownBy(int elements) {
    return new Entry(kind, expiresAt, inline, generation, size + elements, mark);
  }

  Entry markedAt(long moved) {
    return new Entry(kind, expiresAt, inline, generation, size, moved);
  }

  /** The key of one of its rows. */
  Owned row(Bytes key) {
    return new Owned(generation, key);
  }

  private void write(Encoder out) {
    out.octet(kind.letter).unsigned(expiresAt).unsigned(generation);
    if (inline != null) {
      out.raw(inline.bytes());
    } else {
      out.unsigned(size).unsigned(mark);
    }
  }

  private static Entry read(Decoder in) {
    var kind = Kind.of(in.octet());
    long expiresAt = in.unsigned();
    long generation = in.unsigned();
    return generation == 0
        ? holding(new JsonText(in.rest()), expiresAt)
        : new Entry(kind, expiresAt, null, generation, in.unsigned(), in.unsigned());
  }
}
