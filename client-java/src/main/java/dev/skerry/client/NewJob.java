package dev.skerry.client;

import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** A job to enqueue or to schedule. It is immutable. */
public final class NewJob {
  private final ObjectNode fields;

  private NewJob(ObjectNode fields) {
    this.fields = fields;
  }

  public static NewJob of(String queue, @Nullable Object payload) {
    return new NewJob(Json.object("queue", queue, "payload", payload));
  }

  /** The same job under the same id is enqueued only once. The default is a random id. */
  public NewJob id(String id) {
    return with("id", id);
  }

  /** From 0 to 1,000. Higher goes first. */
  public NewJob priority(int priority) {
    return with("priority", priority);
  }

  public NewJob availableAt(Instant time) {
    return with("available_at_ms", time.toEpochMilli());
  }

  public NewJob expiresAt(Instant time) {
    return with("expires_at_ms", time.toEpochMilli());
  }

  public NewJob maxAttempts(int attempts) {
    return with("max_attempts", attempts);
  }

  public NewJob lease(Duration lease) {
    return with("lease_ms", lease.toMillis());
  }

  /** A queue's jobs with one key run one after another. */
  public NewJob orderingKey(String key) {
    return with("ordering_key", key);
  }

  /** Has the server post the payload there. See {@link Webhooks}. */
  public NewJob deliverTo(URI url) {
    return with("delivery", Json.object("url", url.toString()));
  }

  ObjectNode toJson() {
    return fields;
  }

  private NewJob with(String field, Object value) {
    return new NewJob(Json.with(fields, field, value));
  }
}
