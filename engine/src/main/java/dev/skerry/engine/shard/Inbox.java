package dev.skerry.engine.shard;

import dev.skerry.engine.Failure;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Commands for the writer, each counted in bytes until it settles. Any thread adds. */
final class Inbox {
  private static final long CAPACITY_BYTES = 144L << 20;

  // Large commands leave this much free, so they cannot shut small ones out.
  private static final long KEPT_FOR_SMALL_BYTES = 16 << 20;
  private static final long SMALL_BYTES = 64 << 10;

  /** No command counts for more, so the largest run one at a time and hold others up but once. */
  static final long MAX_COMMAND_BYTES = 96L << 20;

  private final Queue<Submission<?>> queue = new ConcurrentLinkedQueue<>();
  private final AtomicLong heldBytes = new AtomicLong();
  private volatile boolean closed;

  void add(Submission<?> submission) {
    long room = CAPACITY_BYTES - (submission.heldBytes > SMALL_BYTES ? KEPT_FOR_SMALL_BYTES : 0);
    submission.holdIn(heldBytes);
    if (heldBytes.get() > room) {
      submission.withdraw(
          new Failure(Failure.Code.OVERLOADED, "too many writes are waiting to commit; retry"));
      return;
    }
    if (!closed) {
      queue.add(submission);
    }
    // Checked again, since the writer may have made its last round just before the add.
    if (closed) {
      submission.withdraw(new Failure(Failure.Code.UNAVAILABLE, "the server is stopping"));
    }
  }

  @Nullable Submission<?> poll() {
    return queue.poll();
  }

  boolean isEmpty() {
    return queue.isEmpty();
  }

  long heldBytes() {
    return heldBytes.get();
  }

  void close() {
    closed = true;
  }

  boolean isClosed() {
    return closed;
  }
}
