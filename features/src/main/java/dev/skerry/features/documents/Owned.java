package dev.skerry.features.documents;

import dev.skerry.engine.Range;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import org.jspecify.annotations.Nullable;

/** A key within something that has a number: a collection's generation, or an index. */
record Owned(long owner, Bytes key) {
  /** The key comes last, so it needs no escaping to keep its order. */
  static final Codec<Owned> CODEC =
      new Codec<>(
          (out, owned) -> out.unsigned(owned.owner).raw(owned.key),
          in -> new Owned(in.unsigned(), in.rest()));

  static Range<Owned> range(long owner, Bytes from, @Nullable Bytes until) {
    return Range.of(
        new Owned(owner, from),
        until == null ? new Owned(owner + 1, Bytes.EMPTY) : new Owned(owner, until));
  }
}
