package dev.skerry.features.generations;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Range;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import org.jspecify.annotations.Nullable;

/** A key within something that has a number: a generation of a collection, or an index. */
public record Owned(long owner, Bytes key) {
  /** The key comes last, so it needs no escaping to keep its order. */
  public static final Codec<Owned> CODEC =
      new Codec<>(
          (out, owned) -> out.unsigned(owned.owner).raw(owned.key),
          in -> new Owned(in.unsigned(), in.rest()));

  static final KeySpace<Codec.Only, Long> LAST_OWNER =
      new KeySpace<>(24, KeySpace.Kind.UNMETERED, Codec.ONLY, Codec.NUMBER);

  /** A number that the scope has never used. It is never 0. */
  public static long newOwner(Txn txn) {
    long number = txn.get(LAST_OWNER, Codec.Only.ROW).orElse(0L) + 1;
    txn.put(LAST_OWNER, Codec.Only.ROW, number);
    return number;
  }

  public static Range<Owned> range(long owner, Bytes from, @Nullable Bytes until) {
    return Range.of(
        new Owned(owner, from),
        until == null ? new Owned(owner + 1, Bytes.EMPTY) : new Owned(owner, until));
  }
}
