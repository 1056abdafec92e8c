package dev.skerry.client;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Thrown by a handler that knows better than the default backoff. */
public final class JobFailure extends RuntimeException {
  private final @Nullable Duration delay;

  private JobFailure(String reason, @Nullable Duration delay) {
    super(reason);
    this.delay = delay;
  }

  /** Makes the job a dead letter, whatever attempts it has left. */
  public static JobFailure permanent(String reason) {
    return new JobFailure(reason, null);
  }

  /** The delay is at most a day. */
  public static JobFailure retryAfter(Duration delay, String reason) {
    return new JobFailure(reason, delay);
  }

  Operation<String> applyTo(Operation<String> nack) {
    return delay == null ? nack.with("retryable", false) : nack.with("delay_ms", delay.toMillis());
  }
}
