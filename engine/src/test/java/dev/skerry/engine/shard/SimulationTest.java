package dev.skerry.engine.shard;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Span;
import dev.skerry.engine.WriteId;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.store.Batch;
import dev.skerry.engine.store.Store;
import dev.skerry.engine.store.View;
import dev.skerry.engine.testing.ManualTime;
import dev.skerry.engine.testing.TestEngine;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The writer and a real store, stepped from one seed over an unreliable log, against a map. */
class SimulationTest {
  private static final int STEPS = 3000;

  @TempDir Path folder;
  @TempDir Path replicaFolder;

  private final ManualTime time = new ManualTime();
  private final List<byte[]> logEntries = new ArrayList<>();
  private final List<Program> programs = new ArrayList<>();
  private final List<Runnable> unchecked = new ArrayList<>();
  private final Set<Long> committed = new LinkedHashSet<>();
  private final Set<Long> deniedForGood = new HashSet<>();
  private final Set<Failure.Code> failuresSeen = EnumSet.noneOf(Failure.Code.class);

  /** The cells after each committed program, starting from none. */
  private final List<TreeMap<Long, Long>> states = new ArrayList<>(List.of(new TreeMap<>()));

  private Random random;
  private Store store;
  private UnreliableLog log;
  private Writer writer;
  private int unanswered;

  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("seeds", 12));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void nothingAcknowledgedIsLostAndNothingUndurableIsSeen(int seed) {
    random = new Random(seed);
    boot();
    try {
      for (int step = 0; step < STEPS; step++) {
        takeRandomStep();
      }
      healAndFinish();
      assertTrue(
          committed.size() > 200 && failuresSeen.contains(Failure.Code.NOT_COMMITTED),
          "the run was too tame");
      checkFates();
      checkReplay();
    } finally {
      store.close();
    }
  }

  private void boot() {
    store = Store.open(TestEngine.settings(folder));
    log = new UnreliableLog(store, random, logEntries);
    writer =
        new Writer(
            store,
            log,
            new ShardSettings(List.of(Program.COUNT_FIRING), time, () -> true, false),
            () -> {});
    unanswered = 0;
  }

  private void takeRandomStep() {
    int choice = random.nextInt(1000);
    if (choice < 300) {
      submit(new Program(programs.size(), random));
    } else if (choice < 700) {
      round();
    } else if (choice < 900) {
      log.step(true);
      followStore();
    } else if (choice < 998) {
      time.advance(Duration.ofMillis(random.nextInt(400)));
    } else {
      store.close();
      time.setWallBy(Duration.ofMillis(random.nextInt(-2000, 2000)));
      boot();
    }
  }

  private void submit(Program program) {
    programs.add(program);
    var submission = new Submission<>(TestEngine.SCOPE, program);
    unanswered++;
    var _ =
        submission
            .settled()
            .whenComplete((_, cause) -> unchecked.add(() -> checkAnswer(program, (Failure) cause)));
    writer.inbox.add(submission);
  }

  /** The log does not move during a round, so each answer is checked against what was durable. */
  private void round() {
    writer.round();
    unchecked.forEach(Runnable::run);
    unchecked.clear();
  }

  private void checkAnswer(Program program, Failure failure) {
    unanswered--;
    if (failure != null && failure.code() != Failure.Code.CONFLICT) {
      assertNotEquals(Failure.Code.INTERNAL, failure.code());
      failuresSeen.add(failure.code());
      if (failure.code() != Failure.Code.OUTCOME_UNKNOWN) {
        deniedForGood.add(program.id);
      }
      return;
    }
    assertEquals(program.kind == Program.Kind.WRITES, committed.contains(program.id));
    assertTrue(
        program.writersBefore < states.size(), "an answer revealed a write that is not durable");
    assertEquals(
        program.runOn(new TreeMap<>(states.get((int) program.writersBefore))), program.seen);
  }

  /** Runs newly committed programs on the model, which the store must then equal. */
  private void followStore() {
    try (var view = store.pin()) {
      var rows = rowsOf(view);
      Program.HISTORY.read(
          rows,
          committed.size(),
          entry -> {
            var program = programs.get(entry.content().intValue());
            var next = new TreeMap<>(states.getLast());
            assertEquals(program.runOn(next), program.seen);
            assertTrue(committed.add(program.id), "a program ran twice");
            return states.add(next);
          });
      assertEquals(
          List.copyOf(states.getLast().entrySet()),
          Program.entries(rows, Program.CELLS, Range.of(null, null)));
      long key = random.nextInt(Program.CELL_COUNT);
      assertEquals(Optional.ofNullable(states.getLast().get(key)), rows.get(Program.CELLS, key));
    }
  }

  private void healAndFinish() {
    for (int step = 0; step < 200; step++) {
      time.advance(Duration.ofMillis(200));
      round();
      log.step(false);
      followStore();
    }
    assertEquals(0, unanswered);
  }

  private void checkFates() {
    assertTrue(
        Collections.disjoint(committed, deniedForGood), "a write was denied, and then landed");
    assertEquals(
        committed.stream().sorted().toList(), List.copyOf(committed), "writes were reordered");
    var ids = new HashSet<WriteId>();
    try (var view = store.pin()) {
      for (var program : programs) {
        boolean landed = committed.contains(program.id);
        assertEquals(
            landed && program.setsTimer ? 1L : 0L,
            rowsOf(view).get(Program.FIRINGS, program.id).orElse(0L));
        if (program.kind == Program.Kind.WRITES && program.writeId != null) {
          assertTrue(ids.add(program.writeId), "a write id was issued twice");
          Class<?> expected = landed ? WriteStatus.Committed.class : WriteStatus.NotCommitted.class;
          assertInstanceOf(
              expected, Epochs.statusOf(program.writeId, writer.newestIssuedId(), view));
        }
      }
    }
  }

  private void checkReplay() {
    try (var replica = Store.open(TestEngine.settings(replicaFolder))) {
      logEntries.forEach(entry -> replica.apply(Batch.decode(entry)));
      assertEquals(everyRow(store), everyRow(replica));
    }
  }

  private static List<String> everyRow(Store source) {
    var rows = new ArrayList<String>();
    var logs = Bytes.of(new byte[] {(byte) KeySpace.FIRST_LOG_ID});
    try (var view = source.pin()) {
      for (var span :
          List.of(
              new Span(Bytes.of(new byte[1]), logs), new Span(logs, Bytes.of(new byte[] {-1})))) {
        try (var cursor = view.scan(span, false)) {
          while (cursor.next()) {
            rows.add(
                HexFormat.of().formatHex(cursor.key())
                    + "="
                    + HexFormat.of().formatHex(cursor.value()));
          }
        }
      }
    }
    return rows;
  }

  private Rows rowsOf(View view) {
    return new ScopeRows(view, TestEngine.SCOPE, view.position(), time.wallMillis());
  }
}
