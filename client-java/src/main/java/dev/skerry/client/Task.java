package dev.skerry.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** One attempt at a job, as its handler sees it. The lease is renewed while the handler runs. */
public final class Task {
  private static final int MAX_ERROR_CHARS = 2000;

  private final Jobs jobs;
  private final Job job;
  private final Duration lease;
  private volatile @Nullable Object result;
  private volatile boolean leaseLost;

  // Guarded by this. The thread is set only while the handler runs.
  private @Nullable Thread handling;
  private @Nullable Future<?> nextHeartbeat;
  private @Nullable Future<?> lapse;

  Task(Jobs jobs, Job job, Duration lease) {
    this.jobs = jobs;
    this.job = job;
    this.lease = lease;
  }

  public Job job() {
    return job;
  }

  public <T> T payload(Class<T> type) {
    return job.payload(type);
  }

  /** Kept on the job when the handler returns. */
  public void setResult(Object result) {
    this.result = result;
  }

  /**
   * Whether the job was cancelled or its lease has run out, so that another worker may have it. The
   * handler's thread is interrupted when that happens.
   */
  public boolean isLeaseLost() {
    return leaseLost;
  }

  void run(Worker.Handler handler) {
    try {
      report(attempt(handler));
    } catch (SkerryException e) {
      if (!leaseLost) {
        Threads.LOG.log(System.Logger.Level.WARNING, "could not report on job " + job.id(), e);
      }
    }
  }

  /** Returns the ack or the nack. Even after a lost lease, the server is the one to judge it. */
  private Operation<String> attempt(Worker.Handler handler) {
    begin();
    try {
      handler.handle(this);
      var kept = result;
      return kept == null ? jobs.ack(job) : jobs.ack(job, kept);
    } catch (JobFailure failure) {
      return failure.applyTo(nack(String.valueOf(failure.getMessage())));
    } catch (Exception | Error failure) {
      return nack(failure.toString());
    } finally {
      end();
    }
  }

  private void report(Operation<String> outcome) {
    try {
      outcome.run();
    } catch (SkerryException e) {
      if (!e.is("request_too_large") && !e.is("invalid_argument")) {
        throw e;
      }
      nack("the outcome could not be stored: " + e.getMessage()).run();
    }
  }

  private Operation<String> nack(String error) {
    var start = error.substring(0, Math.min(error.length(), MAX_ERROR_CHARS));
    // Encoding replaces the half of a surrogate pair that the cut may have left.
    return jobs.nack(job, new String(start.getBytes(UTF_8), UTF_8));
  }

  private synchronized void begin() {
    handling = Thread.currentThread();
    leased();
  }

  private synchronized void end() {
    handling = null;
    cancelAlarms();
    var unused = Thread.interrupted(); // It was meant for the handler.
  }

  private synchronized void leased() {
    cancelAlarms();
    if (handling != null) {
      nextHeartbeat =
          Threads.alarm(lease.dividedBy(3), () -> Threads.POOL.execute(this::heartbeat));
      lapse = Threads.alarm(lease, this::loseLease);
    }
  }

  private void heartbeat() {
    while (isHandling()) {
      try {
        jobs.heartbeat(job, lease).run();
        leased();
        return;
      } catch (SkerryException e) {
        if (e.isTransient()) {
          Threads.pause(2);
        } else {
          loseLease();
        }
      }
    }
  }

  private synchronized boolean isHandling() {
    return handling != null && !leaseLost;
  }

  private synchronized void loseLease() {
    if (handling != null && !leaseLost) {
      leaseLost = true;
      // Interrupting can close a channel, which is too much to do on the loop.
      Threads.POOL.execute(this::interrupt);
    }
  }

  private synchronized void interrupt() {
    if (handling != null) {
      handling.interrupt();
    }
  }

  private void cancelAlarms() {
    if (nextHeartbeat != null && lapse != null) {
      nextHeartbeat.cancel(false);
      lapse.cancel(false);
    }
  }
}
