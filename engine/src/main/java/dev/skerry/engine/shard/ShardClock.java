package dev.skerry.engine.shard;

import dev.skerry.engine.TimeSource;
import java.util.concurrent.TimeUnit;

/** Time that never runs backwards. Any thread may read it. */
final class ShardClock {
  private static final double CATCH_UP_SPEED = 0.9;

  private final TimeSource source;
  private volatile long latest;
  private boolean ahead;
  private long aheadSince;
  private long aheadSinceNanos;

  ShardClock(TimeSource source, long storedTime) {
    this.source = source;
    latest = storedTime;
    advance();
  }

  long now() {
    long known = latest;
    return source.wallMillis() == known ? known : advance();
  }

  synchronized void raiseTo(long time) {
    if (time > latest) {
      latest = time;
      ahead = false;
    }
  }

  /** While ahead of the wall clock, time keeps passing, but slowly enough for the two to meet. */
  private synchronized long advance() {
    long wall = source.wallMillis();
    if (!ahead && wall < latest) {
      ahead = true;
      aheadSince = latest;
      aheadSinceNanos = source.monotonicNanos();
    }
    long own = latest;
    if (ahead) {
      long elapsedMillis = TimeUnit.NANOSECONDS.toMillis(source.monotonicNanos() - aheadSinceNanos);
      own = Math.max(own, aheadSince + (long) (elapsedMillis * CATCH_UP_SPEED));
      ahead = wall < own;
    }
    long now = Math.max(wall, own);
    latest = now;
    return now;
  }
}
