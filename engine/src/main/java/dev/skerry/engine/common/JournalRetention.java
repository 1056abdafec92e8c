package dev.skerry.engine.common;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Range;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.common.JournalState.Mark;
import java.util.Optional;

/**
 * Drops a journal's old commits. Appends leave a mark about once a second, so a trim finds its new
 * floor with one seek and costs the same however much it removes.
 */
final class JournalRetention {
  private static final long MARK_EVERY_MILLIS = 1000;

  record MarkKey(long journal, long time) {}

  static final KeySpace<MarkKey, Mark> MARKS =
      new KeySpace<>(
          9,
          KeySpace.Kind.UNMETERED,
          new Codec<>(
              (out, key) -> out.unsigned(key.journal).unsigned(key.time),
              in -> new MarkKey(in.unsigned(), in.unsigned())),
          Mark.CODEC);

  static final Timer<Long> TRIM = new Timer<>(2, Codec.NUMBER, JournalRetention::trim);

  private JournalRetention() {}

  /** Call before the head moves. */
  static JournalState beforeAppend(Txn txn, long journal, JournalState state) {
    var head = state.head();
    if (!state.isEmpty()
        && state.headRevision() != txn.revision()
        && head.time() / MARK_EVERY_MILLIS != txn.now() / MARK_EVERY_MILLIS) {
      txn.put(MARKS, new MarkKey(journal, head.time()), head);
      state = state.withMarksFrom(Math.min(state.marksFrom(), head.time()));
    }
    long expiry = txn.now() + state.retentionMillis();
    boolean setInTime = state.trimAt() != 0 && state.trimAt() <= expiry;
    return state.retentionMillis() == 0 || setInTime
        ? state
        : setTimer(txn, journal, state, expiry);
  }

  static JournalState change(Txn txn, long journal, JournalState state, long retentionMillis) {
    long trimAt = retentionMillis == 0 || state.isEmpty() ? 0 : txn.now();
    return setTimer(txn, journal, state.withRetention(retentionMillis), trimAt);
  }

  private static void trim(Txn txn, long journal) {
    var state = txn.get(JournalState.SPACE, journal).orElse(JournalState.UNUSED);
    if (state.retentionMillis() == 0) {
      return;
    }
    long keepFrom = Math.max(0, txn.now() - state.retentionMillis() + 1);
    var expired = Range.of(new MarkKey(journal, state.marksFrom()), new MarkKey(journal, keepFrom));
    var floor =
        state.head().time() < keepFrom
            ? state.head()
            : first(txn, expired.reversed()).orElse(state.floor());
    if (floor.sequence() > state.floor().sequence()) {
      txn.reclaim(MARKS, expired);
      state = raiseFloor(txn, journal, state, floor).withMarksFrom(keepFrom);
    }
    long next = 0;
    if (!state.isEmpty()) {
      var kept =
          Range.of(new MarkKey(journal, keepFrom), new MarkKey(journal, state.head().time()));
      next = first(txn, kept).orElse(state.head()).time() + state.retentionMillis();
    }
    txn.put(JournalState.SPACE, journal, setTimer(txn, journal, state, next));
  }

  static JournalState raiseFloor(Txn txn, long journal, JournalState state, Mark floor) {
    txn.reclaim(
        Journal.chunks((int) journal),
        Range.of(state.floor().sequence() + 1, floor.sequence() + 1));
    txn.charge(state.floor().bytes() - floor.bytes());
    return state.withFloor(floor);
  }

  private static Optional<Mark> first(Txn txn, Range<MarkKey> range) {
    try (var marks = txn.scan(MARKS, range)) {
      return marks.next() ? Optional.of(marks.value()) : Optional.empty();
    }
  }

  private static JournalState setTimer(Txn txn, long journal, JournalState state, long at) {
    if (state.trimAt() != 0) {
      txn.cancel(TRIM, journal, state.trimAt());
    }
    if (at != 0) {
      txn.schedule(TRIM, journal, at);
    }
    return state.withTrimAt(at);
  }
}
