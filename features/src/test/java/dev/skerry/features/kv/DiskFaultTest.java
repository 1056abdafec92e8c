package dev.skerry.features.kv;

import static dev.skerry.engine.testing.TestEngine.codeOf;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Failure;
import dev.skerry.engine.WriteId;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.shard.WriteStatus;
import dev.skerry.engine.testing.Eventually;
import dev.skerry.engine.testing.FileSizeLimit;
import dev.skerry.engine.testing.TestEngine;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiskFaultTest extends KeysFixture {
  private final Random random = new Random(1);

  private List<Operation> bulk(String prefix, int count) {
    var operations = new ArrayList<Operation>();
    for (int number = 0; number < count; number++) {
      var value = new byte[1000];
      random.nextBytes(value);
      operations.add(Operation.put(Bytes.utf8(prefix + number), Bytes.of(value), 0));
    }
    return operations;
  }

  private void setFreeBytes(long bytes) {
    engine.freeBytes.set(bytes);
    engine.disk.check();
  }

  private void awaitWriting() {
    Eventually.holds(
        "the shard writes again",
        () -> {
          engine.time.advance(Duration.ofSeconds(1));
          return submit(List.of(put("probe", "v"))).handle((_, failure) -> failure == null).join();
        });
  }

  @Test
  void belowTheReserveOnlyReadsAndDeletesGoOn() {
    write(put("a", "v"), put("b", "v"));
    setFreeBytes(TestEngine.RESERVE_BYTES - 1);
    assertEquals(Failure.Code.STORAGE_FULL, codeOf(submit(List.of(delete("b"), put("c", "v")))));
    write(delete("a"));
    assertEquals(List.of(Optional.empty(), Optional.of("v")), List.of(get("a"), get("b")));
    setFreeBytes(Long.MAX_VALUE);
    write(put("c", "v"));
  }

  @Test
  void aBatchThatHitsTheEndOfTheDiskFailsWholeAndTheBallastLetsDeletesGoOn() {
    var before = write(put("a", "v"), put("b", "v"));
    engine.disk.check();
    assertTrue(Files.exists(engine.ballast()));
    engine.freeBytes.set(TestEngine.RESERVE_BYTES - 1);
    FileSizeLimit.during(
        500_000,
        () -> {
          assertEquals(Failure.Code.NOT_COMMITTED, codeOf(submit(bulk("lost", 1000))));
          assertFalse(Files.exists(engine.ballast()));
          assertEquals(
              List.of(Optional.empty(), Optional.of("v")), List.of(get("lost0"), get("a")));
          assertTrue(write(delete("a")).id().epoch() > before.id().epoch());
        });
    setFreeBytes(Long.MAX_VALUE);
    write(put("c", "v"));
    assertEquals(4, changes("oldest").size());
  }

  @Test
  void whileNothingCanBeWrittenReadsGoOnAndTheWriteIsSettledLater() {
    write(put("a", "v"));
    var doomed = new AtomicReference<WriteId>();
    FileSizeLimit.during(
        0,
        () -> {
          var submission =
              engine.shard.submit(
                  TestEngine.SCOPE, new WriteKeys(List.of(put("b", "v")), Condition.NONE, null));
          assertEquals(Failure.Code.OUTCOME_UNKNOWN, codeOf(submission.settled()));
          doomed.set(submission.taken().join().orElseThrow().id());
          assertEquals(new WriteStatus.Pending(), engine.shard.statusOf(doomed.get()).join());
          assertEquals(Failure.Code.UNAVAILABLE, codeOf(submit(List.of(delete("a")))));
          assertEquals(List.of(Optional.of("v"), Optional.empty()), List.of(get("a"), get("b")));
        });
    awaitWriting();
    assertEquals(new WriteStatus.NotCommitted(), engine.shard.statusOf(doomed.get()).join());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void deletedKeysGiveTheirSpaceBackOnAFullDiskAndOnAQuietOne(boolean full) {
    var puts = bulk("small", 12_000);
    for (int number = 0; number < 12; number++) {
      var value = new byte[1 << 20];
      random.nextBytes(value);
      write(Operation.put(Bytes.utf8("large" + number), Bytes.of(value), 0));
    }
    submit(puts).join();
    engine.restart();
    setFreeBytes(full ? 0 : Long.MAX_VALUE);
    submit(puts.stream().map(put -> Operation.delete(put.key())).toList()).join();
    submit(IntStream.range(0, 12).mapToObj(number -> delete("large" + number)).toList()).join();
    engine.advance(RETENTION);
    Eventually.holds(
        "the space is freed",
        () -> {
          engine.disk.check();
          return tableBytes() < 4 << 20;
        });
  }

  @Test
  void aBacklogOfReadsDoesNotKeepTheStoreFromReopening() throws Exception {
    Executor ownThread = Thread::startVirtualThread;
    var reading = new AtomicBoolean(true);
    var inFlight = new Semaphore(100);
    var reader =
        CompletableFuture.runAsync(
            () -> {
              while (reading.get()) {
                inFlight.acquireUninterruptibly();
                var _ =
                    engine
                        .shard
                        .reads()
                        .scan(
                            TestEngine.SCOPE,
                            rows -> {
                              LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
                              return rows.revision();
                            })
                        .whenComplete((_, _) -> inFlight.release());
              }
            },
            ownThread);
    Eventually.holds("reads queue up", () -> inFlight.availablePermits() == 0);
    CompletableFuture.runAsync(
            () -> IntStream.range(0, 10).forEach(_ -> engine.store.reopen()), ownThread)
        .get(60, TimeUnit.SECONDS);
    reading.set(false);
    reader.get(60, TimeUnit.SECONDS);
  }

  @Test
  void aCompactionThatRunsOutOfSpaceLosesNothing() {
    var acknowledged = new ArrayList<Operation>();
    // Logs and flushed tables stay under the limit; only what a compaction merges passes it.
    FileSizeLimit.during(
        12 << 20,
        () -> {
          long epoch = engine.store.position().epoch();
          for (int round = 0;
              engine.store.position().epoch() == epoch && engine.shard.isWriting();
              round++) {
            assertTrue(round < 5000, "no compaction failed");
            var batch = bulk(random.nextInt() + "/", 200);
            if (submit(batch).handle((_, failure) -> failure == null).join()) {
              acknowledged.addAll(batch);
            }
          }
          assertEquals(
              Optional.of(acknowledged.getFirst().value()), get(acknowledged.getFirst().key()));
        });
    awaitWriting();
    acknowledged.forEach(put -> assertEquals(Optional.of(put.value()), get(put.key())));
  }
}
