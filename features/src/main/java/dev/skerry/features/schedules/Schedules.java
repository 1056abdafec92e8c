package dev.skerry.features.schedules;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import java.util.List;

/** Stores schedules, and keeps one timer set for each that is not paused. */
public final class Schedules {
  static final KeySpace<Bytes, Schedule> SPACE =
      new KeySpace<>(44, KeySpace.Kind.METERED, Codec.ESCAPED, Schedule.CODEC);
  static final KeySpace<Bytes, JobTemplate> TEMPLATES =
      new KeySpace<>(45, KeySpace.Kind.METERED, Codec.ESCAPED, JobTemplate.CODEC);

  private static final Timer<Bytes> FIRE = new Timer<>(28, Codec.RAW, Schedules::fire, true);
  public static final List<Timer<?>> TIMERS = List.of(FIRE);

  private Schedules() {}

  static Schedule get(Rows rows, Bytes id) {
    return rows.get(SPACE, id)
        .orElseThrow(() -> new Failure(Failure.Code.NOT_FOUND, "there is no such schedule"));
  }

  static JobTemplate template(Rows rows, Bytes id) {
    return rows.get(TEMPLATES, id).orElseThrow();
  }

  static Schedule put(Txn txn, Bytes id, Definition definition, JobTemplate template) {
    long lastFired = txn.get(SPACE, id).map(Schedule::lastFired).orElse(Schedule.NEVER);
    long nextAt = definition.timetable().after(txn.now());
    txn.put(TEMPLATES, id, template);
    return save(txn, id, Schedule.waiting(definition, nextAt, lastFired));
  }

  static Schedule pause(Txn txn, Bytes id) {
    return save(txn, id, get(txn, id).wakingAt(Schedule.NEVER));
  }

  static Schedule resume(Txn txn, Bytes id) {
    var schedule = get(txn, id);
    // A timer in the past would send the next sweep over all that has fired since.
    return save(txn, id, schedule.wakingAt(Math.max(schedule.nextAt(), txn.now())));
  }

  static void delete(Txn txn, Bytes id) {
    cancelTimer(txn, id, get(txn, id));
    txn.delete(SPACE, id);
    txn.delete(TEMPLATES, id);
  }

  private static void fire(Txn txn, Bytes id) {
    txn.get(SPACE, id)
        .filter(schedule -> !schedule.isPaused() && schedule.wakeAt() <= txn.now())
        .ifPresent(due -> save(txn, id, Firing.run(txn, id, due)));
  }

  private static Schedule save(Txn txn, Bytes id, Schedule schedule) {
    txn.get(SPACE, id).ifPresent(old -> cancelTimer(txn, id, old));
    txn.put(SPACE, id, schedule);
    if (!schedule.isPaused()) {
      txn.schedule(FIRE, id, schedule.wakeAt());
    }
    return schedule;
  }

  private static void cancelTimer(Txn txn, Bytes id, Schedule schedule) {
    if (!schedule.isPaused()) {
      txn.cancel(FIRE, id, schedule.wakeAt());
    }
  }
}
