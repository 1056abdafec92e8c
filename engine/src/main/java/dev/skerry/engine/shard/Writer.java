package dev.skerry.engine.shard;

import dev.skerry.engine.Failure;
import dev.skerry.engine.WriteId;
import dev.skerry.engine.log.CommitLog;
import dev.skerry.engine.store.Batch;
import dev.skerry.engine.store.Effects;
import dev.skerry.engine.store.Position;
import dev.skerry.engine.store.Store;
import dev.skerry.engine.store.View;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs commands into batches and batches into the log. It never waits, and one thread makes all of
 * its {@link #round}s, so a simulation can drive it step by step.
 */
final class Writer {
  private static final Logger LOG = LoggerFactory.getLogger(Writer.class);
  private static final long FIRST_RETRY_MILLIS = 100;
  private static final long LONGEST_RETRY_MILLIS = 3000;

  private sealed interface State {}

  /** No epoch, and the next attempt to open one is not due yet. */
  private record Resting(long untilNanos) implements State {}

  private record Acquiring(CompletableFuture<Void> right) implements State {}

  private record Opening(Batch batch, CompletableFuture<Void> landing) implements State {}

  private record Writing(OpenBatch open) implements State {}

  final Inbox inbox = new Inbox();
  final ShardClock clock;

  /** Completes when the first attempt to open an epoch has ended, either way. */
  final CompletableFuture<Void> firstAttempt = new CompletableFuture<>();

  private final Store store;
  private final CommitLog log;
  private final ShardSettings settings;
  private final Runnable wake;
  private final DueIndex due;

  /** Oldest first. After a loss they stay here until the next epoch says which of them landed. */
  private final Deque<Flight> flights = new ArrayDeque<>();

  private State state;
  private long retryMillis = FIRST_RETRY_MILLIS;
  private long sweepNotBefore;
  private volatile AtomicBoolean lost = new AtomicBoolean();
  private volatile boolean writing;
  private volatile WriteId issued = new WriteId(0, 0);

  /** {@code wake} is called, on any thread, when a round has become useful. */
  Writer(Store store, CommitLog log, ShardSettings settings, Runnable wake) {
    this.store = store;
    this.log = log;
    this.settings = settings;
    this.wake = wake;
    due = new DueIndex(settings.timers(), settings.hasRoom());
    clock = new ShardClock(settings.time(), settings.resetClock() ? 0 : store.position().time());
    state = new Resting(settings.time().monotonicNanos());
  }

  static Failure notWritable() {
    return new Failure(Failure.Code.UNAVAILABLE, "storage takes no writes just now; retry");
  }

  boolean isWriting() {
    return writing;
  }

  WriteId newestIssuedId() {
    return issued;
  }

  /** Whether nothing that was accepted is still unanswered. */
  boolean isDrained() {
    return inbox.isEmpty()
        && flights.isEmpty()
        && !(state instanceof Writing(var open) && (open.hasChanges() || !open.waiting.isEmpty()));
  }

  /**
   * Does what can be done now, and returns how many milliseconds may pass before the next round.
   */
  long round() {
    return switch (state) {
      case Writing(var open) -> write(open);
      case Resting(var untilNanos) -> {
        long leftMillis =
            TimeUnit.NANOSECONDS.toMillis(untilNanos - settings.time().monotonicNanos());
        if (leftMillis <= 0) {
          yield acquire();
        }
        refuseInbox();
        yield leftMillis;
      }
      case Acquiring(var right) -> await(right, this::appendOpening);
      case Opening(var batch, var landing) -> await(landing, () -> beginEpoch(batch.position()));
    };
  }

  private long write(OpenBatch open) {
    while (!flights.isEmpty() && flights.getFirst().landing().isDone()) {
      if (flights.getFirst().landing().isCompletedExceptionally()) {
        return lose(open, flights.getFirst().landing().exceptionNow().getMessage());
      }
      flights.removeFirst().commit();
    }
    if (lost.get()) {
      return lose(open, "another writer took over");
    }
    if (!open.isFull() && (!inbox.isEmpty() || untilSweep() <= 0)) {
      fill(open);
    }
    if (flights.size() < log.window() && (open.hasChanges() || !open.waiting.isEmpty())) {
      seal(open);
      return 0;
    }
    return open.isFull() ? Long.MAX_VALUE : untilSweep();
  }

  private long untilSweep() {
    return inbox.isClosed()
        ? Long.MAX_VALUE
        : Math.max(due.nextSweepAt(), sweepNotBefore) - clock.now();
  }

  private void fill(OpenBatch open) {
    var layers = new ArrayList<Effects>(flights.size() + 1);
    layers.add(open.effects);
    for (var flight : flights.reversed()) {
      if (flight.batch() != null) {
        layers.add(flight.batch().effects());
      }
    }
    try (var view = store.pin()) {
      var overlay = new Overlay(layers, view);
      if (untilSweep() <= 0) {
        sweep(overlay, open);
      }
      // At least one command runs, so that a long sweep cannot shut them out.
      for (var next = inbox.poll(); next != null; next = open.isFull() ? null : inbox.poll()) {
        run(next, overlay, open);
      }
    } catch (Failure storeIsClosed) {
      lost.set(true);
    }
  }

  private void sweep(Overlay overlay, OpenBatch open) {
    try {
      due.sweep(clock.now(), overlay, open);
    } catch (Failure unreadable) {
      sweepNotBefore = clock.now() + LONGEST_RETRY_MILLIS;
    }
  }

  private void run(Submission<?> submission, Overlay overlay, OpenBatch open) {
    if (submission.command.grows() && !settings.hasRoom().getAsBoolean()) {
      submission.withdraw(
          new Failure(Failure.Code.STORAGE_FULL, "the disk is full; reads and deletes still work"));
    } else if (submission.claim()) {
      submission.run(new BatchTxn(overlay, open, due, submission.scope, clock.now()));
      open.waiting.add(submission);
      issued = new WriteId(open.position.epoch(), open.sequence);
      submission.announceTaken();
    }
  }

  private void seal(OpenBatch open) {
    var batch = open.hasChanges() ? open.seal(clock.now()) : null;
    state = new Writing(new OpenBatch(batch == null ? open.previous() : batch.position()));
    flights.add(
        new Flight(
            batch, open.waiting, watch(batch == null ? log.readBarrier() : log.append(batch))));
  }

  /** Drops the overlay. The open batch never reached the log, so its fate is certain. */
  private long lose(OpenBatch open, @Nullable String cause) {
    LOG.warn("Epoch {} has ended: {}", open.position.epoch(), cause);
    writing = false;
    open.waiting.forEach(submission -> submission.lose(notCommitted()));
    return acquire();
  }

  private long acquire() {
    var lostThisTime = new AtomicBoolean();
    lost = lostThisTime;
    state =
        new Acquiring(
            watch(
                log.open(
                    () -> {
                      lostThisTime.set(true);
                      wake.run();
                    })));
    return 0;
  }

  private void appendOpening() {
    var head = store.position();
    if (firstAttempt.isDone() || !settings.resetClock()) {
      clock.raiseTo(head.time());
    }
    var batch = Epochs.opening(head, clock.now());
    state = new Opening(batch, watch(log.append(batch)));
  }

  private void beginEpoch(Position start) {
    settleLostFlights();
    due.forgetLowMark();
    retryMillis = FIRST_RETRY_MILLIS;
    issued = new WriteId(start.epoch(), start.sequence());
    state = new Writing(new OpenBatch(start));
    writing = true;
    if (!firstAttempt.complete(null)) {
      LOG.info("Writing again, in epoch {}", start.epoch());
    }
  }

  private void settleLostFlights() {
    try (var view = store.pin()) {
      for (; !flights.isEmpty(); flights.removeFirst()) {
        var flight = flights.getFirst();
        var batch = flight.batch();
        if (batch != null && hasLanded(batch.position(), view)) {
          flight.commit();
        } else {
          flight.lose(notCommitted());
        }
      }
    } catch (Failure unreadable) {
      abandonFlights();
    }
  }

  private static boolean hasLanded(Position batch, View view) {
    return Epochs.end(view, batch.epoch()).orElseThrow().revision() >= batch.revision();
  }

  /** Commands wait in the inbox through one attempt to open, and are refused if it fails. */
  private long await(CompletableFuture<Void> step, Runnable next) {
    if (!step.isDone()) {
      return Long.MAX_VALUE;
    }
    if (!step.isCompletedExceptionally()) {
      next.run();
      return 0;
    }
    if (retryMillis == FIRST_RETRY_MILLIS) {
      LOG.warn("Cannot write, and will keep trying: {}", step.exceptionNow().getMessage());
    }
    abandonFlights();
    refuseInbox();
    state =
        new Resting(settings.time().monotonicNanos() + TimeUnit.MILLISECONDS.toNanos(retryMillis));
    retryMillis = Math.min(2 * retryMillis, LONGEST_RETRY_MILLIS);
    firstAttempt.complete(null);
    return 0;
  }

  private void abandonFlights() {
    var unknown =
        new Failure(Failure.Code.OUTCOME_UNKNOWN, "storage failed; the write may be saved");
    flights.forEach(flight -> flight.lose(unknown));
    flights.clear();
  }

  private void refuseInbox() {
    for (var next = inbox.poll(); next != null; next = inbox.poll()) {
      next.withdraw(notWritable());
    }
  }

  private static Failure notCommitted() {
    return new Failure(Failure.Code.NOT_COMMITTED, "storage failed and nothing was saved; retry");
  }

  private CompletableFuture<Void> watch(CompletableFuture<Void> step) {
    if (!step.isDone()) {
      var _ = step.whenComplete((_, _) -> wake.run());
    }
    return step;
  }
}
