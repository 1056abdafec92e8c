package dev.skerry.server.webhooks;

import dev.skerry.engine.Command;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Scope;
import dev.skerry.engine.TimeSource;
import dev.skerry.engine.shard.Shard;
import dev.skerry.engine.shard.Watches;
import dev.skerry.features.jobs.Deliveries;
import dev.skerry.features.jobs.Receivers;
import dev.skerry.features.jobs.Status;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Claims HTTP jobs as they become claimable, and records how each delivery went. */
@SuppressWarnings("UndefinedEquals") // Futures are told apart by identity.
public final class Webhooks implements Watches.Listener, AutoCloseable {
  public static final int MAX_CONNECTIONS = 2 * Slots.TOTAL;

  private static final Logger LOG = LoggerFactory.getLogger(Webhooks.class);
  private static final Duration TIME_TO_ANSWER = Duration.ofSeconds(20);
  private static final Duration TIME_TO_STOP = Duration.ofSeconds(5);
  private static final long CHECK_EVERY_MILLIS = 200;
  private static final int MAX_CLAIMS = 32;

  private final Shard shard;
  private final TimeSource time;
  private final Supplier<Courier> newCourier;
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(
          1,
          Thread.ofPlatform().name("skerry-webhooks").daemon().factory(),
          new ThreadPoolExecutor.DiscardPolicy());

  /** Claims and deliveries whose result is not stored yet. */
  private final Phaser unfinished = new Phaser(1);

  // The rest belongs to that thread.
  private final Slots slots = new Slots();

  /** The queues that may have a job, in the order in which they will be asked. */
  private final Set<Deliveries.Source> wanting = new LinkedHashSet<>();

  private final Set<Deliveries.Source> claiming = new HashSet<>();

  /** Oldest first, with when each began. */
  private final LinkedHashMap<CompletableFuture<Courier.Outcome>, Long> underWay =
      new LinkedHashMap<>();

  private @Nullable Courier courier;
  private boolean watchingTime;
  private volatile boolean stopping;

  public Webhooks(
      Shard shard,
      SigningKey key,
      WebhookSettings.Resolver resolver,
      Receivers receivers,
      TimeSource time) {
    this.shard = shard;
    this.time = time;
    newCourier = () -> new Courier(key, resolver, receivers, time);
  }

  public void start() {
    shard.watches().listen(this);
  }

  @Override
  public void noticed(long revision, Set<Notice> notices) {
    for (var notice : notices) {
      var source = Deliveries.sourceOf(notice);
      if (source != null) {
        thread.execute(() -> want(List.of(source)));
      }
    }
  }

  @Override
  public void missed(long revision) {
    var _ =
        shard
            .reads()
            .scan(Scope.SHARD, Deliveries::waiting)
            .whenCompleteAsync(
                (sources, cause) -> {
                  if (cause == null) {
                    want(sources);
                  } else {
                    later(() -> missed(revision));
                  }
                },
                thread);
  }

  private void later(Runnable retry) {
    var _ = thread.schedule(retry, 1, TimeUnit.SECONDS);
  }

  private void want(List<Deliveries.Source> sources) {
    wanting.addAll(sources);
    for (var queues = wanting.iterator();
        queues.hasNext() && !stopping && !slots.isFull() && claiming.size() < MAX_CLAIMS; ) {
      var source = queues.next();
      int free = slots.freeFor(source);
      if (free > 0 && claiming.add(source)) {
        queues.remove();
        claim(source, free);
      }
    }
  }

  private void claim(Deliveries.Source source, int free) {
    slots.take(source, free);
    unfinished.register();
    var _ =
        submit(
                source,
                txn ->
                    Deliveries.claim(
                        txn, source.queue(), claimed -> Slots.weightOf(claimed) < free))
            .whenCompleteAsync(
                (attempts, cause) -> {
                  if (cause == null) {
                    attempts.forEach(attempt -> deliver(source, attempt));
                  } else {
                    later(() -> want(List.of(source)));
                  }
                  claiming.remove(source);
                  release(source, free);
                },
                thread);
  }

  private void deliver(Deliveries.Source source, Deliveries.Attempt attempt) {
    int weight = Slots.weightOf(List.of(attempt));
    slots.take(source, weight);
    unfinished.register();
    courier = courier == null ? newCourier.get() : courier;
    long began = time.monotonicNanos();
    var delivery = courier.deliver(attempt);
    underWay.put(delivery, began);
    if (!watchingTime) {
      watchTime();
    }
    var _ =
        delivery
            .thenCompose(outcome -> record(source, attempt, outcome))
            .whenCompleteAsync(
                (_, cause) -> {
                  if (cause != null) {
                    LOG.debug(
                        "A delivery's result was not stored, so its lease will decide", cause);
                  }
                  underWay.remove(delivery);
                  release(source, weight);
                },
                thread);
  }

  private CompletableFuture<Status> record(
      Deliveries.Source source, Deliveries.Attempt attempt, Courier.Outcome outcome) {
    // What is broken off by a stop is no failure of the receiver's.
    return thread.isShutdown()
        ? new CompletableFuture<>()
        : submit(
            source, txn -> Deliveries.finish(txn, attempt, outcome.error(), outcome.retryable()));
  }

  private void release(Deliveries.Source source, int weight) {
    slots.take(source, -weight);
    unfinished.arriveAndDeregister();
    want(List.of());
  }

  private <R> CompletableFuture<R> submit(Deliveries.Source source, Command<R> command) {
    return shard.submit(source.scope(), Command.essential(command)).settled();
  }

  private void watchTime() {
    long overdueUpTo = time.monotonicNanos() - TIME_TO_ANSWER.toNanos();
    while (!underWay.isEmpty() && underWay.firstEntry().getValue() - overdueUpTo <= 0) {
      underWay
          .pollFirstEntry()
          .getKey()
          .complete(
              new Courier.Outcome("no whole answer in " + TIME_TO_ANSWER.toSeconds() + " s", true));
    }
    watchingTime = !underWay.isEmpty();
    if (watchingTime) {
      var _ = thread.schedule(this::watchTime, CHECK_EVERY_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  /**
   * Gives the deliveries under way a moment. Any that is cut short is repeated when its lease
   * lapses.
   */
  @Override
  public void close() {
    stopping = true;
    try {
      unfinished.awaitAdvanceInterruptibly(
          unfinished.arrive(), TIME_TO_STOP.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      LOG.warn("Stopping with deliveries under way; they will be repeated");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    unfinished.forceTermination();
    thread.shutdownNow();
    thread.close();
    if (courier != null) {
      courier.close();
    }
  }
}
