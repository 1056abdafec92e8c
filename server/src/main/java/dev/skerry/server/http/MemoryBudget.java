package dev.skerry.server.http;

import dev.skerry.engine.Failure;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds what all connections hold together. Any thread may use it. */
public final class MemoryBudget {
  /** A claim this small is never refused: the limit on connections bounds those. */
  static final long TINY_BYTES = 8 << 10;

  private static final long SMALL_BYTES = 256 << 10;

  private static final long TIGHT_FOR_NANOS = TimeUnit.SECONDS.toNanos(5);

  private final long capacity;
  private final AtomicLong used = new AtomicLong();
  private volatile long tightUntilNanos = System.nanoTime();

  MemoryBudget(long capacity) {
    this.capacity = capacity;
  }

  public static Failure exhausted() {
    return new Failure(Failure.Code.OVERLOADED, "too much data is in transit; retry");
  }

  long usedBytes() {
    return used.get();
  }

  /** Whether a claim was refused lately. */
  boolean isTight() {
    return tightUntilNanos - System.nanoTime() > 0;
  }

  /** Only while it is small may it use the last eighth, so large requests shut no others out. */
  Claim claimForRequest() {
    return new Claim(SMALL_BYTES);
  }

  /** For input that nobody has vouched for yet, which never uses the last eighth. */
  Claim claimForInput() {
    return new Claim(0);
  }

  /** One holder's share. */
  final class Claim {
    private final long smallBytes;
    private long bytes;
    private boolean closed;

    private Claim(long smallBytes) {
      this.smallBytes = smallBytes;
    }

    synchronized boolean grow(long more) {
      return resize(bytes + more);
    }

    synchronized boolean resize(long wanted) {
      long more = wanted - bytes;
      if (closed || more == 0) {
        return !closed;
      }
      long room = wanted > smallBytes ? capacity - capacity / 8 : capacity;
      if (used.addAndGet(more) > room && more > 0 && wanted > TINY_BYTES) {
        used.addAndGet(-more);
        tightUntilNanos = System.nanoTime() + TIGHT_FOR_NANOS;
        return false;
      }
      bytes = wanted;
      return true;
    }

    synchronized long bytes() {
      return bytes;
    }

    synchronized void close() {
      resize(0);
      closed = true;
    }
  }
}
