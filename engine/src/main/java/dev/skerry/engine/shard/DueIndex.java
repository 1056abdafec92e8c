package dev.skerry.engine.shard;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Range;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.store.StoredRows;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Every deadline of the shard, in one sorted space with one wake-up. Writer thread only. */
final class DueIndex {
  /** Where a timer is set. */
  record Entry(long dueAt, int timerId, Scope scope, Bytes subject) {
    static <S> Entry of(Timer<S> timer, Scope scope, S subject, long dueAt) {
      return new Entry(dueAt, timer.id(), scope, Bytes.of(timer.subjects().encode(subject)));
    }

    static Entry firstAt(long time) {
      return new Entry(time, 0, Scope.SHARD, Bytes.EMPTY);
    }
  }

  static final KeySpace<Entry, Codec.Only> ENTRIES =
      new KeySpace<>(
          4,
          KeySpace.Kind.SHARED,
          new Codec<>(
              (out, entry) ->
                  out.unsigned(entry.dueAt)
                      .octet(entry.timerId)
                      .unsigned(entry.scope.number())
                      .raw(entry.subject),
              in -> new Entry(in.unsigned(), in.octet(), new Scope(in.unsigned()), in.rest())),
          Codec.ONLY);

  private static final Logger LOG = LoggerFactory.getLogger(DueIndex.class);
  private static final int LEAST_PER_ROUND = 256;
  private static final long RETRY_MILLIS = 10_000;

  /** Looking no further ahead than this keeps a sweep off the tombstones of cancelled timers. */
  private static final long HORIZON_MILLIS = 1000;

  private final Map<Integer, Timer<?>> timers;
  private final BooleanSupplier hasRoom;

  /** No entry is below this, so a sweep never walks over what earlier ones deleted. */
  private Entry lowMark = Entry.firstAt(0);

  private int addedSinceSweep;

  DueIndex(List<Timer<?>> timers, BooleanSupplier hasRoom) {
    this.hasRoom = hasRoom;
    this.timers = timers.stream().collect(Collectors.toMap(Timer::id, timer -> timer));
  }

  long nextSweepAt() {
    return lowMark.dueAt;
  }

  /** For a new epoch, in which entries that a lost batch removed are back. */
  void forgetLowMark() {
    lowMark = Entry.firstAt(0);
  }

  void add(Txn txn, Entry entry) {
    txn.put(ENTRIES, entry, Codec.Only.ROW);
    addedSinceSweep++;
    if (entry.dueAt <= lowMark.dueAt) {
      lowMark = Entry.firstAt(entry.dueAt);
    }
  }

  /** Fires some of what is due, each entry as a command of its own, until the batch is full. */
  void sweep(long now, StoredRows overlay, OpenBatch batch) {
    // Firing more than was added keeps pace with any rate of writes.
    int quota = Math.max(LEAST_PER_ROUND, 2 * addedSinceSweep);
    addedSinceSweep = 0;
    var horizon = Entry.firstAt(now + HORIZON_MILLIS);
    var range = Range.of(lowMark, horizon);
    var next = horizon;
    lowMark = horizon; // What the actions schedule lowers it again.
    try (var entries = overlay.scan(ENTRIES.span(Scope.SHARD, range), false)) {
      while (entries.next()) {
        var entry = ENTRIES.decodeKey(entries.key());
        if (entry.dueAt > now || quota-- == 0 || batch.isFull()) {
          next = entry;
          break;
        }
        fire(entry, () -> new BatchTxn(overlay, batch, this, entry.scope, now));
      }
    } catch (Failure unreadable) {
      lowMark = requireNonNull(range.from());
      throw unreadable;
    }
    if (next.dueAt < lowMark.dueAt) {
      lowMark = next;
    }
  }

  private void fire(Entry entry, Supplier<BatchTxn> begin) {
    try {
      begin
          .get()
          .execute(
              txn -> {
                txn.delete(ENTRIES, entry);
                var timer = requireNonNull(timers.get(entry.timerId), "unknown timer");
                if (timer.grows() && !hasRoom.getAsBoolean()) {
                  return putOff(txn, entry);
                }
                act(timer, txn, entry.subject);
                return entry;
              });
    } catch (Failure failure) {
      LOG.warn("Timer {} failed and will be tried again: {}", entry.timerId, failure.getMessage());
      begin
          .get()
          .execute(
              txn -> {
                txn.delete(ENTRIES, entry);
                return putOff(txn, entry);
              });
    }
  }

  private Entry putOff(Txn txn, Entry entry) {
    add(txn, new Entry(txn.now() + RETRY_MILLIS, entry.timerId, entry.scope, entry.subject));
    return entry;
  }

  private static <S> void act(Timer<S> timer, Txn txn, Bytes subject) {
    if (!Scopes.isDropped(txn)) {
      timer.action().accept(txn, timer.subjects().read(new Decoder(subject)));
    }
  }
}
