package dev.skerry.engine.testing;

import dev.skerry.engine.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicLong;

/** Clocks that move only when a test moves them. */
public final class ManualTime implements TimeSource {
  private final AtomicLong wall =
      new AtomicLong(Instant.parse("2027-01-01T00:00:00Z").toEpochMilli());
  private final AtomicLong monotonic = new AtomicLong();

  public void advance(Duration time) {
    monotonic.addAndGet(time.toNanos());
    setWallBy(time);
  }

  /** As an operator or a time daemon would: no time passes. */
  public void setWallBy(Duration offset) {
    wall.addAndGet(offset.toMillis());
  }

  @Override
  public long wallMillis() {
    return wall.get();
  }

  @Override
  public long monotonicNanos() {
    return monotonic.get();
  }
}
