package dev.skerry.features.scopes;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Codec;
import java.time.Duration;
import java.util.function.Supplier;

/** What {@code scope.configure} sets. */
public record ScopeLimits(
    long maxBytes,
    long requestRetentionMillis,
    long eventRetentionMillis,
    long jobRetentionMillis) {
  private static final long WEEK = Duration.ofDays(7).toMillis();

  public static final ScopeLimits DEFAULT =
      new ScopeLimits((1L << 53) - 1, Duration.ofDays(1).toMillis(), WEEK, WEEK);

  static final KeySpace<Codec.Only, ScopeLimits> SPACE =
      new KeySpace<>(
          19,
          KeySpace.Kind.UNMETERED,
          Codec.ONLY,
          new Codec<>(
              (out, limits) ->
                  out.unsigned(limits.maxBytes)
                      .unsigned(limits.requestRetentionMillis)
                      .unsigned(limits.eventRetentionMillis)
                      .unsigned(limits.jobRetentionMillis),
              in -> new ScopeLimits(in.unsigned(), in.unsigned(), in.unsigned(), in.unsigned())));

  public static ScopeLimits of(Rows rows) {
    return rows.get(SPACE, Codec.Only.ROW).orElse(DEFAULT);
  }

  /** Runs a write, and refuses it if it grew the scope and left it past its quota. */
  public <R> R withinQuota(Txn txn, Supplier<R> write) {
    if (maxBytes >= DEFAULT.maxBytes) {
      return write.get();
    }
    long before = txn.logicalBytes();
    R result = write.get();
    if (txn.logicalBytes() > Math.max(before, maxBytes)) {
      throw new Failure(Failure.Code.QUOTA_EXCEEDED, "the scope is full: max_bytes is " + maxBytes);
    }
    return result;
  }

  void save(Txn txn) {
    txn.put(SPACE, Codec.Only.ROW, this);
    Event.LOG.retain(txn, Duration.ofMillis(eventRetentionMillis));
  }
}
