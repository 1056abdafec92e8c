package dev.skerry.engine.shard;

import static dev.skerry.engine.shard.Program.CELLS;
import static dev.skerry.engine.testing.TestEngine.codeOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Command;
import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.common.Journal;
import dev.skerry.engine.store.Batch;
import dev.skerry.engine.testing.TestEngine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShardTest {
  private final AtomicBoolean timerIsBroken = new AtomicBoolean(true);
  private final Timer<Long> fragile =
      new Timer<>(
          100,
          Codec.NUMBER,
          (txn, key) -> {
            txn.put(CELLS, key, 1L);
            if (key == 1 && timerIsBroken.get()) {
              throw new Failure(Failure.Code.CONFLICT, "as planned");
            }
          });

  private TestEngine engine;

  @BeforeEach
  void open(@TempDir Path folder) {
    engine = new TestEngine(folder, List.of(fragile, Journal.TRIM));
  }

  @AfterEach
  void close() {
    engine.close();
  }

  private Optional<Long> cell(long key) {
    return engine.read(rows -> rows.get(CELLS, key));
  }

  private static Command<Long> increment() {
    return txn -> {
      long next = txn.get(CELLS, 0L).orElse(0L) + 1;
      txn.put(CELLS, 0L, next);
      return next;
    };
  }

  /** Returns once the writer is stuck; completing the result frees it. */
  private CompletableFuture<Boolean> blockWriter() {
    var entered = new CompletableFuture<Boolean>();
    var release = new CompletableFuture<Boolean>();
    var _ = engine.submit(_ -> entered.complete(true) && release.join());
    entered.join();
    return release;
  }

  @Test
  void queuedCommandsShareACommitInWhichAHotCounterIsOneRow() {
    var batches = new CopyOnWriteArrayList<Batch>();
    engine.store.subscribe(batches::add);
    var release = blockWriter();
    var results = Stream.generate(() -> engine.submit(increment())).limit(1000).toList();
    release.complete(true);
    assertEquals(1000, results.getLast().join());
    assertEquals(1, batches.size());
    assertEquals(2, batches.getFirst().effects().rows().size()); // With the scope's size.
  }

  @Test
  void aCommandPastItsBudgetFailsWhole() {
    var blobs = new KeySpace<>(102, KeySpace.Kind.UNMETERED, Codec.NUMBER, Codec.RAW);
    var megabyte = Bytes.of(new byte[1 << 20]);
    var greedy =
        engine.submit(
            txn -> {
              txn.put(CELLS, 5L, 5L);
              LongStream.range(0, 300).forEach(key -> txn.put(blobs, key, megabyte));
              return true;
            });
    assertEquals(Failure.Code.TOO_LARGE, codeOf(greedy));
    assertEquals(Optional.empty(), cell(5));
    assertEquals(0, engine.read(Rows::logicalBytes));
  }

  @Test
  void aFullInboxRefusesLargeCommandsAndStillTakesSmallOnes() {
    var large =
        new Command<Long>() {
          @Override
          public Long run(Txn txn) {
            return increment().run(txn);
          }

          @Override
          public long heldBytes() {
            return 50 << 20;
          }
        };
    var release = blockWriter();
    var results =
        List.of(
            engine.submit(large),
            engine.submit(large),
            engine.submit(large),
            engine.submit(increment()));
    release.complete(true);
    assertEquals(Failure.Code.OVERLOADED, codeOf(results.get(2)));
    assertEquals(3, results.getLast().join());
  }

  @Test
  void aWithdrawnCommandNeverRuns() {
    var release = blockWriter();
    assertTrue(engine.shard.submit(TestEngine.SCOPE, increment()).withdraw(Writer.notWritable()));
    release.complete(true);
    assertEquals(1, engine.run(increment()));
  }

  @Test
  void closingCommitsWhatWasQueuedAndRefusesTheRest() {
    var queued = Stream.generate(() -> engine.submit(increment())).limit(10_000).toList();
    engine.close();
    assertEquals(10_000, queued.getLast().resultNow());
    assertEquals(Failure.Code.UNAVAILABLE, codeOf(engine.submit(increment())));
    engine.start(false);
    assertEquals(Optional.of(10_000L), cell(0));
  }

  @Test
  void aTimerThatFailsHoldsUpNoOtherAndIsTriedAgain() {
    engine.change(
        txn -> LongStream.range(0, 1000).forEach(key -> txn.schedule(fragile, key, txn.now() + 5)));
    engine.advance(Duration.ofMillis(4));
    assertEquals(Optional.empty(), cell(0));
    engine.advance(Duration.ofMillis(1));
    assertEquals(List.of(Optional.empty(), Optional.of(1L)), List.of(cell(1), cell(999)));
    timerIsBroken.set(false);
    engine.advance(Duration.ofSeconds(10));
    assertEquals(Optional.of(1L), cell(1));
  }

  @Test
  void onlyAResetLowersTheClock() {
    engine.run(increment());
    long stored = engine.read(Rows::now);
    engine.time.setWallBy(Duration.ofDays(-365));
    engine.restart();
    assertEquals(stored, engine.run(Rows::now));
    engine.close();
    engine.start(true);
    engine.restart();
    assertEquals(engine.time.wallMillis(), engine.run(Rows::now));
  }

  @Test
  void scopesShareNoRowsAndNoJournalEvenInOneBatch() {
    var other = new Scope(2);
    var release = blockWriter();
    var _ = engine.submit(txn -> Program.HISTORY.append(txn, List.of(1L)) + increment().run(txn));
    var last =
        engine.shard.submit(
            other, txn -> Program.HISTORY.append(txn, List.of(2L)) + increment().run(txn));
    release.complete(true);
    assertEquals(2, last.settled().join());
    var entries = new ArrayList<Long>();
    engine
        .shard
        .reads()
        .scan(
            other,
            rows -> {
              Program.HISTORY.read(rows, 0, entry -> entries.add(entry.content()));
              return true;
            })
        .join();
    assertEquals(List.of(2L), entries);
  }
}
