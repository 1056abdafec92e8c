package dev.skerry.features.jobs;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.json.ValueOrder;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** How a job is made, and how the holder of its lease or an operator moves it on. */
public final class Jobs {
  /** The timers that jobs set. */
  public static final List<Timer<?>> TIMERS = List.of(JobQueue.WAKE, Retention.TIMER);

  static final KeySpace<Codec.Only, Long> LAST_SEQUENCE =
      new KeySpace<>(38, KeySpace.Kind.UNMETERED, Codec.ONLY, Codec.NUMBER);

  /** As a delay, asks for the backoff. */
  static final long BACKOFF = -1;

  private static final long LONGEST_BACKOFF_SECONDS = 3600;

  private Jobs() {}

  public static Optional<Status> statusOf(Rows rows, Bytes id) {
    return Job.find(rows, id).map(job -> job.status);
  }

  /** Does nothing if the same request has made its job already. */
  public static void enqueue(Txn txn, JobRequest request) {
    var _ = findOrMake(txn, request);
  }

  static Job findOrMake(Txn txn, JobRequest request) {
    var existing = Job.find(txn, request.id());
    if (existing.isPresent()) {
      if (!ValueOrder.equalTo(request.input()).test(existing.get().whole(txn).input())) {
        throw conflict("a job with this id exists, and was enqueued with other fields");
      }
      return existing.get();
    }
    if (request.expiresAt() <= txn.now()) {
      throw Payload.invalid("expires_at_ms must be in the future");
    }
    long sequence = txn.get(LAST_SEQUENCE, Codec.Only.ROW).orElse(0L) + 1;
    txn.put(LAST_SEQUENCE, Codec.Only.ROW, sequence);
    return store(txn, Job.create(txn, sequence, request), "job.enqueued");
  }

  static Job heartbeat(Txn txn, Job job, Bytes receipt, long leaseMillis) {
    requireLease(txn, job, receipt);
    return JobQueue.open(
        txn, job.request.queue(), queue -> queue.lease(job, leaseMillis, "job.heartbeat"));
  }

  static Job ack(
      Txn txn, Job job, Bytes receipt, @Nullable JsonText result, @Nullable JsonText error) {
    if (job.status == Status.COMPLETED && job.hasReceipt(receipt)) {
      return job;
    }
    requireLease(txn, job, receipt);
    job.record(txn, result, error);
    job.status = Status.COMPLETED;
    return store(txn, job, "job.ack");
  }

  /** What a failed attempt reports. The delay may be {@link #BACKOFF}. */
  record Nack(
      boolean retryable, long delayMillis, @Nullable JsonText result, @Nullable JsonText error) {}

  static Job nack(Txn txn, Job job, Bytes receipt, Nack nack) {
    requireLease(txn, job, receipt);
    job.record(txn, nack.result, nack.error);
    if (nack.retryable && !job.isOnLastAttempt()) {
      job.status = Status.READY;
      job.availableAt =
          txn.now() + (nack.delayMillis == BACKOFF ? backoff(job.attempt) : nack.delayMillis);
    } else {
      job.status = Status.DEAD_LETTER;
    }
    return store(txn, job, "job.nack");
  }

  private static long backoff(long attempt) {
    long base = 1000 * Math.min(1L << Math.min(attempt, Integer.SIZE), LONGEST_BACKOFF_SECONDS);
    return base + ThreadLocalRandom.current().nextLong(base / 4 + 1);
  }

  static Job cancel(Txn txn, Job job) {
    if (job.status == Status.COMPLETED) {
      throw conflict("the job has completed");
    }
    job.status = Status.CANCELLED;
    return store(txn, job, "job.cancel");
  }

  static Job retry(Txn txn, Job job) {
    if (JobQueue.open(txn, job.request.queue(), queue -> queue.settle(job)).status
        != Status.DEAD_LETTER) {
      throw conflict("only a dead letter can be retried, and this job is " + job.status.label());
    }
    job.status = Status.READY;
    job.attempt = 0;
    job.claimedIn = 0;
    job.availableAt = txn.now();
    return store(txn, job, "job.retry");
  }

  private static Job store(Txn txn, Job job, String event) {
    return JobQueue.open(txn, job.request.queue(), queue -> queue.store(job, event));
  }

  private static void requireLease(Txn txn, Job job, Bytes receipt) {
    if (job.status != Status.LEASED) {
      throw conflict("the job is " + job.status.label() + ", not leased");
    }
    if (!job.hasReceipt(receipt)) {
      throw conflict("this receipt is not that of the job's latest claim");
    }
    if (!job.hasLiveLease(txn.now())) {
      throw conflict("the lease has lapsed");
    }
  }

  private static Failure conflict(String message) {
    return new Failure(Failure.Code.CONFLICT, message);
  }
}
