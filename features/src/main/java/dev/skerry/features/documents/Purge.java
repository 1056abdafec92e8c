package dev.skerry.features.documents;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import java.util.List;

/** Deletes the rows of a generation or an index that nothing reaches any more, a few at a time. */
record Purge(int stage, Owned from) {
  private static final int ROWS_PER_STEP = 250;

  private static final List<KeySpace<Owned, ?>> STAGES =
      List.of(Head.SPACE, Fragments.SPACE, Graves.SPACE, Index.ENTRIES);

  static final Timer<Purge> TIMER =
      new Timer<>(
          19,
          new Codec<>(
              (out, purge) -> Owned.CODEC.write(out.octet(purge.stage), purge.from),
              in -> new Purge(in.octet(), Owned.CODEC.read(in))),
          (txn, purge) -> purge.step(txn));

  static void start(Txn txn, long owner) {
    txn.schedule(TIMER, new Purge(0, new Owned(owner, Bytes.EMPTY)), txn.now());
  }

  private void step(Txn txn) {
    var space = STAGES.get(stage);
    try (var rows = txn.scan(space, Owned.range(from.owner(), from.key(), null))) {
      for (int count = 0; rows.next(); count++) {
        if (count == ROWS_PER_STEP) {
          txn.schedule(TIMER, new Purge(stage, rows.key()), txn.now() + 1);
          return;
        }
        txn.delete(space, rows.key());
      }
    }
    if (stage + 1 < STAGES.size()) {
      txn.schedule(
          TIMER, new Purge(stage + 1, new Owned(from.owner(), Bytes.EMPTY)), txn.now() + 1);
    }
  }
}
