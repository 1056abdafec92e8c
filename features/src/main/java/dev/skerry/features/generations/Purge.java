package dev.skerry.features.generations;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import java.util.List;
import java.util.Optional;

/**
 * Deletes the rows of an owner that nothing reaches any more, a few at a time.
 *
 * @param stage which of the timer's key spaces it has come to
 */
public record Purge(int stage, Owned from) {
  private static final int ROWS_PER_STEP = 250;
  private static final long BYTES_PER_STEP = 1 << 20;

  private static final Codec<Purge> CODEC =
      new Codec<>(
          (out, purge) -> Owned.CODEC.write(out.octet(purge.stage), purge.from),
          in -> new Purge(in.octet(), Owned.CODEC.read(in)));

  /** A timer that purges these spaces. Stages are stored, so a new space goes at the end. */
  public static Timer<Purge> timer(int id, List<KeySpace<Owned, ?>> stages) {
    return new Timer<>(
        id,
        CODEC,
        (txn, purge) ->
            purge
                .step(txn, stages)
                .ifPresent(rest -> txn.schedule(timer(id, stages), rest, txn.now() + 1)));
  }

  public static void start(Txn txn, Timer<Purge> timer, long owner) {
    txn.schedule(timer, new Purge(0, new Owned(owner, Bytes.EMPTY)), txn.now());
  }

  /** Returns what is left to do. */
  private Optional<Purge> step(Txn txn, List<KeySpace<Owned, ?>> stages) {
    int deleted = 0;
    for (int at = stage; at < stages.size(); at++) {
      var space = stages.get(at);
      var first = at == stage ? from.key() : Bytes.EMPTY;
      try (var rows = txn.scan(space, Owned.range(from.owner(), first, null))) {
        while (rows.next()) {
          if (deleted++ == ROWS_PER_STEP || -txn.charged() >= BYTES_PER_STEP) {
            return Optional.of(new Purge(at, rows.key()));
          }
          txn.delete(space, rows.key());
        }
      }
    }
    return Optional.empty();
  }
}
