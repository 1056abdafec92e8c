package dev.skerry.engine.shard;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Scope;
import dev.skerry.engine.WriteId;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.store.Batch;
import dev.skerry.engine.store.Position;
import dev.skerry.engine.store.View;
import java.util.Optional;
import java.util.UUID;

/** Where each finished epoch ended, which settles the fate of every write made in it. */
final class Epochs {
  static final KeySpace<Long, Position> ENDS =
      new KeySpace<>(2, KeySpace.Kind.SHARED, Codec.NUMBER, Position.CODEC);

  private Epochs() {}

  /**
   * The batch that ends the store's epoch and starts the next. The first one names the database.
   */
  static Batch opening(Position head, long now) {
    boolean first = head.equals(Position.ORIGIN);
    var batch = new OpenBatch(head, first ? UUID.randomUUID() : head.database(), head.epoch() + 1);
    if (!first) {
      batch
          .effects
          .rows()
          .put(ENDS.encodeKey(Scope.SHARD, head.epoch()), ENDS.values().encode(head));
    }
    return batch.seal(now);
  }

  /** The last commit of an epoch so far. */
  static Optional<Position> end(View view, long epoch) {
    return epoch == view.position().epoch()
        ? Optional.of(view.position())
        : Optional.ofNullable(view.get(ENDS.encodeKey(Scope.SHARD, epoch)))
            .map(ENDS.values()::decode);
  }

  /** {@code issued} is the newest id that this process has handed out, read before the view. */
  static WriteStatus statusOf(WriteId id, WriteId issued, View view) {
    var head = view.position();
    if (Long.compareUnsigned(id.epoch(), head.epoch()) > 0) {
      return new WriteStatus.NeverIssued();
    }
    var end = end(view, id.epoch());
    if (end.isEmpty()) {
      return new WriteStatus.Unknown();
    }
    if (Long.compareUnsigned(id.sequence(), end.get().sequence()) <= 0) {
      return new WriteStatus.Committed(end.get().revision());
    }
    if (id.epoch() < head.epoch()) {
      return new WriteStatus.NotCommitted();
    }
    // Until its successor opens, an epoch of an earlier process may have issued any sequence.
    boolean maybeIssued =
        id.epoch() != issued.epoch() || Long.compareUnsigned(id.sequence(), issued.sequence()) <= 0;
    return maybeIssued ? new WriteStatus.Pending() : new WriteStatus.NeverIssued();
  }
}
