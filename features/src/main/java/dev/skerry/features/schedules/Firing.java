package dev.skerry.features.schedules;

import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.jobs.Jobs;
import dev.skerry.features.scopes.ScopeLimits;

/** Turns a schedule's due occurrences into jobs. */
final class Firing {
  private static final long SKIP_AFTER_MILLIS = 60_000;
  private static final long FULL_SCOPE_RETRY_MILLIS = 1000;

  /** A replay that has written this much goes on in another command. */
  private static final long STEP_BYTES = 8 << 20;

  /** More than a job's rows and its event take beside the template, with the longest names. */
  private static final long JOB_OVERHEAD_BYTES = 8 << 10;

  private Firing() {}

  /** Returns the schedule as it then stands. */
  static Schedule run(Txn txn, Bytes id, Schedule due) {
    // The jobs of a replay's earlier steps must not stop the rest of it.
    boolean dropped = due.replayed() == 0 && (overlaps(txn, id, due) || isStale(txn, due));
    return dropped ? caughtUp(txn, due) : enqueueDue(txn, id, due);
  }

  private static boolean overlaps(Txn txn, Bytes id, Schedule schedule) {
    return !schedule.definition().allowOverlap()
        && schedule
            .lastJobId(id)
            .flatMap(job -> Jobs.statusOf(txn, job))
            .filter(status -> !status.isFinished())
            .isPresent();
  }

  private static boolean isStale(Txn txn, Schedule schedule) {
    return schedule.definition().missed() == Definition.Missed.SKIP
        && txn.now() - schedule.nextAt() > SKIP_AFTER_MILLIS;
  }

  private static Schedule enqueueDue(Txn txn, Bytes id, Schedule due) {
    var definition = due.definition();
    var timetable = definition.timetable();
    var template = Schedules.template(txn, id);
    var schedule = due;
    while (schedule.nextAt() <= txn.now() && schedule.replayed() < definition.mostJobsPerFiring()) {
      if (txn.charged() >= STEP_BYTES) {
        return schedule.wakingAt(txn.now());
      }
      long occurrence = schedule.nextAt();
      if (Jobs.statusOf(txn, JobTemplate.jobId(id, occurrence)).isEmpty()) {
        if (!hasRoomFor(txn, template)) {
          return schedule.wakingAt(txn.now() + FULL_SCOPE_RETRY_MILLIS);
        }
        Jobs.enqueue(txn, template.request(id, occurrence, txn.now(), definition.allowOverlap()));
      }
      schedule = schedule.firedAndFollowedBy(timetable.after(occurrence));
    }
    return caughtUp(txn, schedule);
  }

  /** Asked beforehand, since a refusal afterwards would also undo the postponing. */
  private static boolean hasRoomFor(Txn txn, JobTemplate template) {
    long needed = template.text().length() + JOB_OVERHEAD_BYTES;
    return txn.logicalBytes() + needed <= ScopeLimits.of(txn).maxBytes();
  }

  private static Schedule caughtUp(Txn txn, Schedule schedule) {
    var definition = schedule.definition();
    return Schedule.waiting(
        definition, definition.timetable().after(txn.now()), schedule.lastFired());
  }
}
