package dev.skerry.features.jobs;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.scopes.Event;
import dev.skerry.features.scopes.ScopeLimits;

/** Removes a scope's finished jobs once they are old enough, with one timer for all of them. */
public final class Retention {
  private static final Line FINISHED = new Line(new Encoder().unsigned(0).toBytes(), true);
  private static final int LEAST_PER_STEP = 500;
  private static final int MOST_PER_STEP = 10_000;

  /** Steps are this far apart while nothing is overdue, so a steady flow costs few commits. */
  private static final long STEP_MILLIS = 250;

  /** When the timer is set for, and the scope's latest event when it was set. */
  record Plan(long wakeAt, long latestEvent) {}

  static final KeySpace<Codec.Only, Plan> PLAN =
      new KeySpace<>(
          37,
          KeySpace.Kind.UNMETERED,
          Codec.ONLY,
          new Codec<>(
              (out, plan) -> out.unsigned(plan.wakeAt).unsigned(plan.latestEvent),
              in -> new Plan(in.unsigned(), in.unsigned())));

  static final Timer<Codec.Only> TIMER = new Timer<>(22, Codec.ONLY, (txn, _) -> step(txn));

  private Retention() {}

  /** Call when a job has its new status, but still its old lane and time of change. */
  static void renew(Txn txn, Job job) {
    if (job.lane != Lane.NONE && Lane.statusOf(job.lane).agesOut()) {
      FINISHED.remove(txn, Line.entry(job.updatedAt, job.sequence));
    }
    if (job.status.agesOut()) {
      FINISHED.add(txn, Line.entry(txn.now(), job.sequence));
      if (planOf(txn).wakeAt == JobRequest.NEVER) {
        replan(txn);
      }
    }
  }

  /** Call when the scope's retention may have changed. */
  public static void replan(Txn txn) {
    var first = FINISHED.first(txn);
    long wakeAt = first == null ? JobRequest.NEVER : endOf(txn, first);
    wakeAt = wakeAt <= txn.now() ? txn.now() : Math.max(wakeAt, txn.now() + STEP_MILLIS);
    long planned = planOf(txn).wakeAt;
    if (wakeAt != JobRequest.NEVER || planned != JobRequest.NEVER) {
      txn.reschedule(TIMER, Codec.Only.ROW, planned, wakeAt);
      txn.put(PLAN, Codec.Only.ROW, new Plan(wakeAt, Event.latest(txn)));
    }
  }

  private static void step(Txn txn) {
    // Each job that finishes logs an event, so this keeps pace with any rate of them.
    long quota =
        Math.clamp(
            2 * (Event.latest(txn) - planOf(txn).latestEvent), LEAST_PER_STEP, MOST_PER_STEP);
    for (var first = FINISHED.first(txn);
        first != null
            && endOf(txn, first) <= txn.now()
            && quota-- > 0
            && txn.charged() > -Actions.MAX_WHOLE_RESULT_BYTES;
        first = FINISHED.first(txn)) {
      FINISHED.remove(txn, first);
      erase(txn, Job.at(txn, Line.sequenceOf(first)));
    }
    replan(txn);
  }

  private static void erase(Txn txn, Job job) {
    var queue = QueueState.of(txn, job.request.queue());
    queue.lanes.set(job.lane, queue.line(job.lane).remove(txn, Line.entry(job.sequence)));
    queue.count(job.lane, -1);
    queue.save(txn, job.request.queue());
    job.erase(txn);
  }

  private static long endOf(Rows rows, Bytes entry) {
    return Line.timeOf(entry) + ScopeLimits.of(rows).jobRetentionMillis();
  }

  private static Plan planOf(Rows rows) {
    return rows.get(PLAN, Codec.Only.ROW).orElse(new Plan(JobRequest.NEVER, 0));
  }
}
