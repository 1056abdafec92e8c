package dev.skerry.client;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Cron schedules that enqueue jobs. For the admin. */
public final class Schedules {
  public record Schedule(
      String id,
      String cron,
      String timezone,
      JsonNode job,
      String missed,
      boolean allowOverlap,
      boolean paused,
      long nextAtMs,
      @Nullable String lastJobId) {}

  private final Actions actions;

  Schedules(Actions actions) {
    this.actions = actions;
  }

  /** {@code timezone} is an IANA name. The job may have no id and no times of its own. */
  public Operation<Schedule> put(String id, String cron, String timezone, NewJob job) {
    return on("put", id)
        .with("cron", cron)
        .with("timezone", timezone)
        .with("job", job.toJson())
        .map(Json.as(Schedule.class));
  }

  public Operation<Optional<Schedule>> get(String id) {
    return on("get", id).optional(Json.as(Schedule.class));
  }

  public Operation<List<Schedule>> list() {
    return actions.of("schedule.list").map(Actions.list("schedules", Schedule.class));
  }

  public Operation<Schedule> pause(String id) {
    return on("pause", id).map(Json.as(Schedule.class));
  }

  public Operation<Schedule> resume(String id) {
    return on("resume", id).map(Json.as(Schedule.class));
  }

  public Operation<Boolean> delete(String id) {
    return on("delete", id).map(Actions.flag("deleted"));
  }

  private Operation<JsonNode> on(String verb, String id) {
    return actions.of("schedule." + verb, "id", id);
  }
}
