package dev.skerry.engine.shard;

import dev.skerry.engine.store.Batch;
import dev.skerry.engine.store.Effects;
import dev.skerry.engine.store.Position;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** The batch that commands are adding to, and the replies that will wait for it. */
final class OpenBatch {
  // Past these the writer takes no more commands, which bounds the overlay.
  private static final long FULL_BYTES = 2 << 20;
  private static final int FULL_COMMANDS = 4096;

  final Effects effects = new Effects();
  final RecentRows recent = new RecentRows();
  final List<Submission<?>> waiting = new ArrayList<>();

  /** The batch's epoch and revision; its sequence and time are settled by {@link #seal}. */
  final Position position;

  private final Position previous;
  long sequence;
  long writtenBytes;

  /** Stands for the size of the replies, which are held until the batch is durable. */
  long readBytes;

  OpenBatch(Position previous) {
    this(previous, previous.database(), previous.epoch());
  }

  OpenBatch(Position previous, UUID database, long epoch) {
    this.previous = previous;
    sequence = previous.sequence();
    position = new Position(database, epoch, previous.revision() + 1, sequence, previous.time());
  }

  Position previous() {
    return previous;
  }

  boolean hasChanges() {
    return !effects.isEmpty() || sequence != previous.sequence();
  }

  boolean isFull() {
    return writtenBytes >= FULL_BYTES
        || readBytes >= 4 * FULL_BYTES
        || waiting.size() >= FULL_COMMANDS;
  }

  Batch seal(long time) {
    LogRows.join(effects.rows());
    var end =
        new Position(position.database(), position.epoch(), position.revision(), sequence, time);
    return Batch.after(previous, end, effects);
  }
}
