package dev.skerry.server.http;

import java.util.concurrent.TimeUnit;

/** Tells a client that has stalled from one that is only slow. */
final class Progress {
  private static final long JUDGED_OVER_NANOS = TimeUnit.SECONDS.toNanos(2);
  private static final double LEAST_BYTES_PER_SECOND = 64 << 10;

  private long sinceNanos = System.nanoTime();
  private long bytes;

  /** The server has begun to wait for the client. */
  void restart() {
    sinceNanos = System.nanoTime();
    bytes = 0;
  }

  void moved(long more) {
    bytes += more;
  }

  boolean hasStalled() {
    long elapsed = System.nanoTime() - sinceNanos;
    if (elapsed < JUDGED_OVER_NANOS) {
      return false;
    }
    boolean stalled = bytes < LEAST_BYTES_PER_SECOND * elapsed / 1e9;
    restart();
    return stalled;
  }
}
