package dev.skerry.client;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** The threads that all clients share. They end when idle, and keep no JVM alive. */
final class Threads {
  static final System.Logger LOG = System.getLogger("dev.skerry.client");

  /** For work that may block: listeners and token suppliers. */
  static final Executor POOL = Executors.newCachedThreadPool(daemons("skerry-listener"));

  /** Completes the application's futures. It grows when a callback waits for another future. */
  private static final Executor CALLBACKS =
      new ForkJoinPool(
          Math.max(4, Runtime.getRuntime().availableProcessors()),
          ForkJoinPool.defaultForkJoinWorkerThreadFactory,
          null,
          true);

  /** Owns the state of every socket. It never blocks, and runs none of the application's code. */
  private static final ScheduledThreadPoolExecutor LOOP =
      new ScheduledThreadPoolExecutor(1, daemons("skerry-loop"));

  static {
    LOOP.setRemoveOnCancelPolicy(true);
    LOOP.setKeepAliveTime(1, TimeUnit.MINUTES);
    LOOP.allowCoreThreadTimeOut(true);
  }

  private Threads() {}

  static void onLoop(Runnable task) {
    LOOP.execute(() -> runLogged(task));
  }

  static void after(Duration delay, Runnable task) {
    var unused = alarm(delay, task);
  }

  /** As {@link #after}, for a task that may be cancelled. */
  static Future<?> alarm(Duration delay, Runnable task) {
    return LOOP.schedule(() -> runLogged(task), delay.toNanos(), TimeUnit.NANOSECONDS);
  }

  static void runLogged(Runnable task) {
    try {
      task.run();
    } catch (RuntimeException | Error e) {
      LOG.log(System.Logger.Level.ERROR, "a callback failed", e);
    }
  }

  /** A future for the application, whose dependents cannot end up on the loop. */
  static <S, T> CompletableFuture<T> handOver(CompletableFuture<S> source, Function<S, T> reader) {
    return source.whenCompleteAsync((result, failure) -> {}, CALLBACKS).thenApply(reader);
  }

  static <T> T await(CompletableFuture<T> future) {
    try {
      return future.get();
    } catch (InterruptedException e) {
      throw SkerryException.interrupted();
    } catch (ExecutionException e) {
      var failure = SkerryException.from(requireNonNull(e.getCause()));
      throw failure.withOutcomeUnknown(failure.outcomeUnknown());
    }
  }

  /** From 25 ms to 2 s, spread so that clients do not all return at once. */
  static Duration backoff(int failures) {
    long longest = Math.min(2000, 50L << Math.min(failures, 6));
    return Duration.ofMillis(ThreadLocalRandom.current().nextLong(longest / 2, longest));
  }

  static void pause(int failures) {
    try {
      Thread.sleep(backoff(failures).toMillis());
    } catch (InterruptedException e) {
      throw SkerryException.interrupted();
    }
  }

  private static ThreadFactory daemons(String name) {
    return task -> {
      var thread = new Thread(task, name);
      thread.setDaemon(true);
      return thread;
    };
  }
}
