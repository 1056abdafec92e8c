package dev.skerry.features.schedules;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import java.util.Optional;

/**
 * A definition and how far it has come.
 *
 * @param nextAt the oldest occurrence that has been neither fired nor dropped
 * @param lastFired the occurrence of the newest job, or {@link #NEVER}
 * @param replayed how many occurrences a replay that is under way has fired
 * @param wakeAt when the timer is set for, or {@link #NEVER} while paused
 */
record Schedule(Definition definition, long nextAt, long lastFired, int replayed, long wakeAt) {
  static final long NEVER = 0;

  static final Codec<Schedule> CODEC =
      new Codec<>(
          (out, schedule) -> {
            Definition.CODEC.write(out, schedule.definition);
            // At a fixed width, so that a resume is no growth and works in a full scope.
            out.unsigned(schedule.nextAt)
                .unsigned(schedule.lastFired)
                .unsigned(schedule.replayed)
                .bigEndian(schedule.wakeAt, Long.BYTES);
          },
          in ->
              new Schedule(
                  Definition.CODEC.read(in),
                  in.unsigned(),
                  in.unsigned(),
                  (int) in.unsigned(),
                  in.bigEndian(Long.BYTES)));

  /** With no backlog, and nothing to do until that occurrence. */
  static Schedule waiting(Definition definition, long nextAt, long lastFired) {
    return new Schedule(definition, nextAt, lastFired, 0, nextAt);
  }

  boolean isPaused() {
    return wakeAt == NEVER;
  }

  Schedule wakingAt(long time) {
    return new Schedule(definition, nextAt, lastFired, replayed, time);
  }

  /** Once {@code nextAt} has its job. */
  Schedule firedAndFollowedBy(long occurrence) {
    return new Schedule(definition, occurrence, nextAt, replayed + 1, wakeAt);
  }

  Optional<Bytes> lastJobId(Bytes id) {
    return lastFired == NEVER ? Optional.empty() : Optional.of(JobTemplate.jobId(id, lastFired));
  }
}
