package dev.skerry.client;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The scope's jobs and queues. A {@link Worker} does the claiming and reporting for you. */
public final class Jobs {
  private static final int PAGE = 100;

  /** {@code counts} is by status. */
  public record QueueStats(
      String queue, boolean paused, Map<String, Long> counts, long oldestReadyMs) {}

  private final Actions actions;

  Jobs(Actions actions) {
    this.actions = actions;
  }

  /** A random id is chosen here, so running the same operation again adds no second job. */
  public Operation<Job> enqueue(NewJob job) {
    var named = job.toJson().has("id") ? job : job.id(UUID.randomUUID().toString());
    return actions.of("job.enqueue", named.toJson()).map(Json.as(Job.class));
  }

  public Operation<Optional<Job>> get(String id) {
    return actions.of("job.get", "id", id).optional(Json.as(Job.class));
  }

  /** The queue's jobs, oldest first: those with this status, or all if it is null. */
  public Stream<Job> stream(String queue, @Nullable String status) {
    var all =
        actions.of("job.list", "queue", queue, "limit", PAGE).map(Actions.list("jobs", Job.class));
    var listing = status == null ? all : all.with("status", status);
    return Page.stream(
        cursor -> {
          var jobs = (cursor == null ? listing : listing.with("after", Long.valueOf(cursor))).run();
          return new Page<>(
              jobs, jobs.isEmpty() ? null : String.valueOf(jobs.get(jobs.size() - 1).sequence()));
        });
  }

  /** Leases up to {@code limit} jobs. If there are none, it waits for one, at most a minute. */
  public Operation<List<Job>> claim(String queue, String worker, int limit, Duration wait) {
    return actions
        .of(
            "job.claim_batch",
            "queue",
            queue,
            "worker",
            worker,
            "limit",
            limit,
            "wait_ms",
            wait.toMillis())
        .map(
            result ->
                Json.list(
                    result.path("claims"), claim -> Json.as(Job.class).apply(claim.path("job"))));
  }

  /** Renews the lease. Like the other changes below, it gives the job's status afterwards. */
  public Operation<String> heartbeat(Job claimed, Duration lease) {
    return report("job.heartbeat", claimed).with("lease_ms", lease.toMillis());
  }

  public Operation<String> ack(Job claimed) {
    return report("job.ack", claimed);
  }

  public Operation<String> ack(Job claimed, Object result) {
    return ack(claimed).with("result", result);
  }

  /** The job is tried again after a backoff, if it has attempts left. */
  public Operation<String> nack(Job claimed, String error) {
    return report("job.nack", claimed).with("error", error);
  }

  public Operation<String> cancel(String id) {
    return change("job.cancel", id);
  }

  /** Makes a dead letter ready again. */
  public Operation<String> retry(String id) {
    return change("job.retry", id);
  }

  public Operation<Boolean> pause(String queue) {
    return actions.of("job.pause", "queue", queue).map(Actions.flag("paused"));
  }

  public Operation<Boolean> resume(String queue) {
    return actions.of("job.resume", "queue", queue).map(Actions.flag("paused"));
  }

  /** Limits the queue's live leases, over all workers. Null removes the limit. */
  public Operation<JsonNode> limitLeases(String queue, @Nullable Integer max) {
    return actions.of("queue.configure", "queue", queue, "max_leased", max);
  }

  /** Limits the queue's claims in each window. Null removes the limit. */
  public Operation<JsonNode> limitRate(String queue, @Nullable Integer claims, Duration window) {
    return actions.of(
        "queue.configure",
        "queue",
        queue,
        "rate",
        claims == null ? null : Json.object("limit", claims, "window_ms", window.toMillis()));
  }

  public Operation<List<QueueStats>> stats() {
    return actions.of("queue.stats").map(Actions.list("queues", QueueStats.class));
  }

  public Operation<Optional<QueueStats>> stats(String queue) {
    return stats().with("queue", queue).map(queues -> queues.stream().findFirst());
  }

  private Operation<String> report(String action, Job claimed) {
    return change(action, claimed.id()).with("receipt", claimed.receipt());
  }

  private Operation<String> change(String action, String id) {
    return actions.of(action, "id", id, "quiet", true).map(job -> job.path("status").asString());
  }
}
