package dev.skerry.engine.common;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.codec.Codec;

/**
 * The one row that describes a scope's journal.
 *
 * @param retentionMillis 0 keeps entries for ever
 * @param head the last sequence given out, with when and in which revision
 * @param floor the last sequence removed
 * @param marksFrom no mark is older than this
 * @param trimAt when the trimming timer is set for, or 0
 */
record JournalState(
    long retentionMillis, Mark head, long headRevision, Mark floor, long marksFrom, long trimAt) {

  /** A place between two commits: the last sequence before it, its time, and the bytes so far. */
  record Mark(long sequence, long time, long bytes) {
    static final Mark START = new Mark(0, 0, 0);

    static final Codec<Mark> CODEC =
        new Codec<>(
            (out, mark) -> out.unsigned(mark.sequence).unsigned(mark.time).unsigned(mark.bytes),
            in -> new Mark(in.unsigned(), in.unsigned(), in.unsigned()));
  }

  static final JournalState UNUSED = new JournalState(0, Mark.START, 0, Mark.START, 0, 0);

  /** By the id of the journal's space. */
  static final KeySpace<Long, JournalState> SPACE =
      new KeySpace<>(
          8,
          KeySpace.Kind.UNMETERED,
          Codec.NUMBER,
          new Codec<>(
              (out, state) -> {
                Mark.CODEC.write(out.unsigned(state.retentionMillis), state.head);
                Mark.CODEC.write(out.unsigned(state.headRevision), state.floor);
                out.unsigned(state.marksFrom).unsigned(state.trimAt);
              },
              in ->
                  new JournalState(
                      in.unsigned(),
                      Mark.CODEC.read(in),
                      in.unsigned(),
                      Mark.CODEC.read(in),
                      in.unsigned(),
                      in.unsigned())));

  boolean isEmpty() {
    return floor.sequence == head.sequence;
  }

  JournalState withRetention(long millis) {
    return new JournalState(millis, head, headRevision, floor, marksFrom, trimAt);
  }

  JournalState withHead(Mark mark, long revision) {
    return new JournalState(retentionMillis, mark, revision, floor, marksFrom, trimAt);
  }

  JournalState withFloor(Mark mark) {
    return new JournalState(retentionMillis, head, headRevision, mark, marksFrom, trimAt);
  }

  JournalState withMarksFrom(long time) {
    return new JournalState(retentionMillis, head, headRevision, floor, time, trimAt);
  }

  JournalState withTrimAt(long time) {
    return new JournalState(retentionMillis, head, headRevision, floor, marksFrom, time);
  }
}
