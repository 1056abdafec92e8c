package dev.skerry.client;

import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Claims a queue's jobs and runs a handler on each. It keeps the JVM alive until it is stopped. */
public final class Worker implements AutoCloseable {
  /** A waiting claim cannot be withdrawn, so this is also how long an idle worker takes to stop. */
  private static final Duration CLAIM_WAIT = Duration.ofSeconds(1);

  private static final Duration DEFAULT_GRACE = Duration.ofSeconds(30);
  private static final Duration TIME_TO_UNWIND = Duration.ofSeconds(2);
  private static final int MAX_BATCH = 1000;

  /** Returning completes the job, and throwing fails the attempt. See {@link JobFailure}. */
  public interface Handler {
    void handle(Task task) throws Exception;
  }

  private final Jobs jobs;
  private final String queue;
  private final String name;
  private final @Nullable Duration lease;
  private final Handler handler;
  private final Semaphore freeSlots;
  private final Set<Worker> running;
  private final ExecutorService handlers;
  private final Thread claimer;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private volatile boolean stopping;

  private Worker(Builder settings, Handler handler) {
    jobs = settings.jobs;
    queue = settings.queue;
    name = settings.name;
    lease = settings.lease;
    running = settings.running;
    this.handler = handler;
    freeSlots = new Semaphore(settings.concurrency);
    handlers = Executors.newFixedThreadPool(settings.concurrency, this::newThread);
    claimer = newThread(this::work);
  }

  /** Completes once no more is claimed: exceptionally if the server refused the worker for good. */
  public CompletableFuture<Void> ended() {
    return Threads.handOver(ended, Function.identity());
  }

  /**
   * Claims no more, and waits for the running handlers. After {@code grace} it interrupts them.
   * However short the grace, it first waits a second or two for a claim that is under way.
   *
   * @return whether all of them finished in time
   */
  public boolean stop(Duration grace) {
    stopClaiming();
    long begun = System.nanoTime();
    try {
      // An abandoned claim would lease the next job to nobody, and use up one of its attempts.
      claimer.join(2 * CLAIM_WAIT.toMillis());
      var left = grace.minusNanos(System.nanoTime() - begun);
      if (handlers.awaitTermination(left.toMillis(), TimeUnit.MILLISECONDS)) {
        return true;
      }
      claimer.interrupt();
      handlers.shutdownNow();
      var unused = handlers.awaitTermination(TIME_TO_UNWIND.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      running.remove(this);
    }
    return false;
  }

  /** Stops with 30 s of grace. */
  @Override
  public void close() {
    stop(DEFAULT_GRACE);
  }

  void stopClaiming() {
    stopping = true;
    freeSlots.release(); // Wakes the claimer if every slot is taken.
  }

  private void work() {
    try {
      while (!stopping) {
        freeSlots.acquire();
        int free = 1 + freeSlots.drainPermits();
        var claimed = stopping ? List.<Job>of() : claim(Math.min(free, MAX_BATCH));
        freeSlots.release(free - claimed.size());
        claimed.forEach(this::start);
      }
    } catch (InterruptedException | RuntimeException e) {
      if (!stopping) {
        Threads.LOG.log(System.Logger.Level.ERROR, "the worker of " + queue + " has stopped", e);
        ended.completeExceptionally(e);
      }
    } finally {
      handlers.shutdown();
      ended.complete(null);
    }
  }

  private List<Job> claim(int limit) {
    var claim = jobs.claim(queue, name, limit, CLAIM_WAIT);
    try {
      return (lease == null ? claim : claim.with("lease_ms", lease.toMillis())).run();
    } catch (SkerryException e) {
      if (!e.isTransient() && !e.is("quota_exceeded")) {
        throw e;
      }
      Threads.LOG.log(
          System.Logger.Level.WARNING, "cannot claim from {0}: {1}", queue, e.getMessage());
      Threads.pause(4);
      return List.of();
    }
  }

  private void start(Job job) {
    var task = new Task(jobs, job, lease != null ? lease : Duration.ofMillis(job.leaseMs()));
    handlers.execute(
        () -> {
          try {
            task.run(handler);
          } finally {
            freeSlots.release();
          }
        });
  }

  private Thread newThread(Runnable task) {
    var thread = new Thread(task, "skerry-worker-" + queue);
    thread.setDaemon(false);
    return thread;
  }

  /** The settings of a worker. */
  public static final class Builder {
    private final Jobs jobs;
    private final String queue;
    private final Set<Worker> running;
    private String name = "java-" + UUID.randomUUID();
    private int concurrency = 1;
    private @Nullable Duration lease;

    Builder(Jobs jobs, String queue, Set<Worker> running) {
      this.jobs = jobs;
      this.queue = queue;
      this.running = running;
    }

    /** Shown on the jobs that it claims. */
    public Builder name(String name) {
      this.name = name;
      return this;
    }

    /** How many handlers run at once, each on its own thread. The default is 1. */
    public Builder concurrency(int handlers) {
      if (handlers < 1) {
        throw new IllegalArgumentException("concurrency must be at least 1");
      }
      concurrency = handlers;
      return this;
    }

    /** Replaces each job's own lease. */
    public Builder lease(Duration lease) {
      this.lease = lease;
      return this;
    }

    public Worker start(Handler handler) {
      var worker = new Worker(this, handler);
      running.add(worker);
      worker.claimer.start();
      return worker;
    }
  }
}
