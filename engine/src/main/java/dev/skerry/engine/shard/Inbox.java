package dev.skerry.engine.shard;

import dev.skerry.engine.Failure;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Commands that wait for the writer, bounded in bytes. Any thread adds; the writer takes. */
final class Inbox {
  private static final long CAPACITY_BYTES = 144L << 20;

  // Large commands leave this much free, so they cannot shut small ones out.
  private static final long KEPT_FOR_SMALL_BYTES = 16 << 20;
  private static final long SMALL_BYTES = 64 << 10;

  private final Queue<Submission<?>> queue = new ConcurrentLinkedQueue<>();
  private final AtomicLong heldBytes = new AtomicLong();
  private volatile boolean closed;

  void add(Submission<?> submission) {
    long room = CAPACITY_BYTES - (submission.heldBytes > SMALL_BYTES ? KEPT_FOR_SMALL_BYTES : 0);
    long before = heldBytes.getAndAdd(submission.heldBytes);
    if (before + submission.heldBytes > room) {
      heldBytes.addAndGet(-submission.heldBytes);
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
    var submission = queue.poll();
    if (submission != null) {
      heldBytes.addAndGet(-submission.heldBytes);
    }
    return submission;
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
