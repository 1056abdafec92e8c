package dev.skerry.client;

import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** What an {@link Operation} sends. The payload is never changed. */
record Command(String action, ObjectNode payload, @Nullable String requestId) {
  enum Effect {
    READ,
    /** Safe to repeat as it is, which spares the server a stored request id. */
    REPEATABLE_WRITE,
    WRITE
  }

  private static final Set<String> READS =
      Set.of(
          "document.get",
          "document.query",
          "document.snapshot",
          "document.aggregate",
          "document.explain",
          "index.list",
          "collection.list",
          "kv.get",
          "kv.scan",
          "event.read",
          "consumer.read",
          "job.get",
          "job.list",
          "job.queues",
          "queue.stats",
          "route.list",
          "schedule.get",
          "schedule.list",
          "cache.get",
          "cache.ttl",
          "cache.keys",
          "cache.hget",
          "cache.members",
          "cache.range",
          "cache.zrange",
          "cache.zrank",
          "scope.stats",
          "scope.list",
          "auth.is_revoked");

  /** A batch of claims whose answer is lost is given out again when its leases lapse. */
  private static final Set<String> REPEATABLE_WRITES =
      Set.of("job.enqueue", "job.ack", "job.heartbeat", "job.claim_batch", "auth.revoke");

  /** An action that this version does not know counts as a write, which is always safe. */
  Effect effect() {
    if (READS.contains(action)) {
      return Effect.READ;
    }
    return REPEATABLE_WRITES.contains(action) ? Effect.REPEATABLE_WRITE : Effect.WRITE;
  }

  boolean writes() {
    return effect() != Effect.READ;
  }

  boolean waits() {
    return payload.path("wait_ms").asLong(0) > 0;
  }

  ObjectNode toJson() {
    return Json.object("action", action).set("payload", payload);
  }
}
