package dev.skerry.features.documents;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Codec;
import org.jspecify.annotations.Nullable;

/** What a generation holds, kept apart from its definition since most writes change it. */
record Tally(long documents, long withDeadline, long highestRevision) {
  static final KeySpace<Long, Tally> SPACE =
      new KeySpace<>(
          25,
          KeySpace.Kind.UNMETERED,
          Codec.NUMBER,
          new Codec<>(
              (out, tally) ->
                  out.unsigned(tally.documents)
                      .unsigned(tally.withDeadline)
                      .unsigned(tally.highestRevision),
              in -> new Tally(in.unsigned(), in.unsigned(), in.unsigned())));

  static Tally of(Rows rows, Shelf shelf) {
    return rows.get(SPACE, shelf.generation()).orElse(new Tally(0, 0, 0));
  }

  static void record(
      Txn txn, Shelf shelf, @Nullable Head before, @Nullable Head after, long revision) {
    var old = of(txn, shelf);
    var changed =
        new Tally(
            old.documents + (after == null ? 0 : 1) - (before == null ? 0 : 1),
            old.withDeadline + deadlines(after) - deadlines(before),
            Math.max(old.highestRevision, revision));
    if (!changed.equals(old)) {
      txn.put(SPACE, shelf.generation(), changed);
    }
  }

  private static int deadlines(@Nullable Head head) {
    return head == null || head.expiresAt() == 0 ? 0 : 1;
  }
}
