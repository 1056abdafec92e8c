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
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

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
