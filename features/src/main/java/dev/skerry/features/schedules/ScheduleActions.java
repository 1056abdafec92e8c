package dev.skerry.features.schedules;

import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Guard;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.jobs.Receivers;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.BiFunction;
import java.util.function.Function;

/** {@code schedule.*}. */
public final class ScheduleActions {
  private ScheduleActions() {}

  public static void register(Actions actions, Receivers receivers) {
    actions.write("schedule.put", Guard.ADMIN, payload -> put(payload, receivers));
    actions.lookUp("schedule.get", Guard.ADMIN, describing(Schedules::get));
    actions.scan("schedule.list", Guard.ADMIN, _ -> ScheduleActions::list);
    actions.drain("schedule.pause", Guard.ADMIN, describing(Schedules::pause));
    actions.write("schedule.resume", Guard.ADMIN, describing(Schedules::resume));
    actions.drain("schedule.delete", Guard.ADMIN, ScheduleActions::delete);
  }

  private static Bytes idOf(Payload payload) {
    return payload.text("id", 200);
  }

  private static Function<Txn, JsonText> put(Payload payload, Receivers receivers) {
    var id = idOf(payload);
    var definition = Definition.of(payload);
    // Refuses a bad pattern or zone here, before it can cost the writer anything.
    var _ = definition.timetable().after(0);
    var template = JobTemplate.of(payload.object("job"), id, receivers);
    return txn -> describe(txn, id, Schedules.put(txn, id, definition, template));
  }

  /** An action that takes an id and answers with that schedule. */
  private static <R extends Rows> Function<Payload, Function<R, JsonText>> describing(
      BiFunction<R, Bytes, Schedule> action) {
    return payload -> {
      var id = idOf(payload);
      return rows -> describe(rows, id, action.apply(rows, id));
    };
  }

  private static Function<Txn, JsonText> delete(Payload payload) {
    var id = idOf(payload);
    return txn -> {
      Schedules.delete(txn, id);
      return JsonBuilder.object().put("deleted", true).build();
    };
  }

  private static JsonText list(Rows rows) {
    var answer = JsonBuilder.object().name("schedules").open('[');
    try (var schedules = rows.scan(Schedules.SPACE, Range.of(null, null))) {
      while (schedules.next()) {
        answer.value(describe(rows, schedules.key(), schedules.value()));
        Actions.limit(answer, Actions.MAX_WHOLE_RESULT_BYTES);
      }
    }
    return answer.close(']').build();
  }

  private static JsonText describe(Rows rows, Bytes id, Schedule schedule) {
    return schedule
        .definition()
        .describe(JsonBuilder.object().put("id", id))
        .put("job", Schedules.template(rows, id).text())
        .put("next_at_ms", schedule.nextAt())
        .put("paused", schedule.isPaused())
        .name("last_job_id")
        .stringOrNull(schedule.lastJobId(id).orElse(null))
        .build();
  }
}
