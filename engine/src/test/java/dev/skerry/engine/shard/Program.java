package dev.skerry.engine.shard;

import dev.skerry.engine.Command;
import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.WriteId;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.common.Journal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;

/** A random command that can also run against a map, and records what it saw either way. */
final class Program implements Command<Long> {
  static final KeySpace<Long, Long> CELLS =
      new KeySpace<>(100, KeySpace.Kind.METERED, Codec.NUMBER, Codec.NUMBER);
  static final KeySpace<Long, Long> FIRINGS =
      new KeySpace<>(101, KeySpace.Kind.METERED, Codec.NUMBER, Codec.NUMBER);

  /** The ids of the programs that wrote, in order. */
  static final Journal<Long> HISTORY = new Journal<>(0xFE, Codec.NUMBER, Duration.ZERO);

  static final Timer<Long> COUNT_FIRING =
      new Timer<>(
          100,
          Codec.NUMBER,
          (txn, id) -> txn.put(FIRINGS, id, txn.get(FIRINGS, id).orElse(0L) + 1));

  static final int CELL_COUNT = 24;

  enum Kind {
    WRITES,
    ONLY_READS,
    WRITES_THEN_FAILS
  }

  private interface Cells {
    Optional<Long> get(long key);

    void set(long key, Long value);

    List<Map.Entry<Long, Long>> scan(Range<Long> range);
  }

  final long id;
  final Kind kind;
  final boolean setsTimer;
  private final long seed;

  // Set when it runs in the engine.
  List<Object> seen;
  long writersBefore;
  WriteId writeId;

  Program(long id, Random random) {
    this.id = id;
    kind = Kind.values()[Math.max(0, random.nextInt(6) - 3)];
    setsTimer = random.nextInt(4) == 0;
    seed = random.nextLong();
  }

  @Override
  public Long run(Txn txn) {
    writersBefore = HISTORY.bounds(txn).head();
    seen =
        perform(
            new Cells() {
              @Override
              public Optional<Long> get(long key) {
                return txn.get(CELLS, key);
              }

              @Override
              public void set(long key, Long value) {
                if (value == null) {
                  txn.delete(CELLS, key);
                } else {
                  txn.put(CELLS, key, value);
                }
              }

              @Override
              public List<Map.Entry<Long, Long>> scan(Range<Long> range) {
                return entries(txn, CELLS, range);
              }
            });
    if (kind != Kind.ONLY_READS) {
      HISTORY.append(txn, List.of(id));
      writeId = txn.numberOperations(2);
      if (setsTimer) {
        txn.schedule(COUNT_FIRING, id, txn.now() + Math.floorMod(seed, 3000) - 100);
      }
    }
    if (kind == Kind.WRITES_THEN_FAILS) {
      throw new Failure(Failure.Code.CONFLICT, "as planned");
    }
    return id;
  }

  List<Object> runOn(NavigableMap<Long, Long> model) {
    return perform(
        new Cells() {
          @Override
          public Optional<Long> get(long key) {
            return Optional.ofNullable(model.get(key));
          }

          @Override
          public void set(long key, Long value) {
            model.compute(key, (_, _) -> value);
          }

          @Override
          public List<Map.Entry<Long, Long>> scan(Range<Long> range) {
            var part = new TreeMap<>(model.subMap(range.from(), true, range.until(), false));
            return List.copyOf((range.descending() ? part.descendingMap() : part).entrySet());
          }
        });
  }

  private List<Object> perform(Cells cells) {
    var random = new Random(seed);
    var observed = new ArrayList<Object>();
    for (int steps = random.nextInt(1, 8); steps > 0; steps--) {
      long key = random.nextInt(CELL_COUNT);
      switch (random.nextInt(kind == Kind.ONLY_READS ? 2 : 5)) {
        case 0 -> observed.add(cells.get(key));
        case 1 ->
            observed.add(
                cells.scan(new Range<>(key, key + random.nextInt(12), random.nextBoolean())));
        case 2 -> cells.set(key, null);
        default -> cells.set(key, id * 10 + steps);
      }
    }
    return observed;
  }

  static <K, V> List<Map.Entry<K, V>> entries(Rows rows, KeySpace<K, V> space, Range<K> range) {
    var found = new ArrayList<Map.Entry<K, V>>();
    try (var cursor = rows.scan(space, range)) {
      while (cursor.next()) {
        found.add(Map.entry(cursor.key(), cursor.value()));
      }
    }
    return found;
  }
}
