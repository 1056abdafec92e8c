package dev.skerry.features.kv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random writes, waits and restarts, against a map and a list. */
class KeysModelTest extends KeysFixture {
  private record Recorded(long time, Change change) {}

  private final NavigableMap<Bytes, Change> model = new TreeMap<>();
  private final List<Recorded> history = new ArrayList<>();
  private Random random;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4})
  void readsScansAndTheFeedAgreeWithTheModel(int seed) {
    random = new Random(seed);
    for (int step = 0; step < 1200; step++) {
      switch (random.nextInt(8)) {
        case 0, 1, 2 -> writeSome();
        case 3 ->
            engine.advance(
                Duration.ofMillis(random.nextInt(random.nextInt(6) == 0 ? 2_000_000 : 1500)));
        case 4 -> checkScan();
        case 5 -> checkFeed();
        default -> checkRead();
      }
      if (random.nextInt(300) == 0) {
        engine.restart();
      }
    }
    submit(model.keySet().stream().map(Operation::delete).toList()).join();
    engine.advance(RETENTION);
    assertEquals(0, engine.read(Rows::logicalBytes));
  }

  private Bytes randomKey() {
    var key = new byte[random.nextInt(1, 4)];
    for (int at = 0; at < key.length; at++) {
      key[at] = (byte) random.nextInt(-1, 2);
    }
    return Bytes.of(key);
  }

  private Operation randomOperation() {
    var value = new byte[random.nextInt(random.nextInt(8) == 0 ? 40_000 : 20)];
    random.nextBytes(value);
    long ttl = random.nextInt(3) == 0 ? random.nextLong(1, TimeUnit.SECONDS.toNanos(5)) : 0;
    return random.nextInt(4) == 0
        ? Operation.delete(randomKey())
        : Operation.put(randomKey(), Bytes.of(value), ttl);
  }

  private void writeSome() {
    long now = engine.time.wallMillis();
    CompletableFuture<Written> last = null;
    for (int writes = random.nextInt(1, 4); writes > 0; writes--) {
      var operations = Stream.generate(this::randomOperation).limit(random.nextInt(1, 5)).toList();
      last = submit(operations);
      for (var operation : operations) {
        long expiresAt = operation.ttlNanos() == 0 ? 0 : now + operation.ttlNanos() / 1_000_000;
        var change =
            new Change(operation.key(), operation.value() != null, operation.value(), expiresAt);
        model.put(change.key(), change);
        history.add(new Recorded(now, change));
      }
    }
    assertEquals(history.size(), last.join().version());
  }

  private boolean isLive(Change change) {
    return change.isPut()
        && (change.expiresAt() == 0 || change.expiresAt() > engine.time.wallMillis());
  }

  private void checkRead() {
    var key = randomKey();
    assertEquals(
        Optional.ofNullable(model.get(key)).filter(this::isLive).map(Change::value), get(key));
  }

  private void checkScan() {
    var bound = randomKey();
    boolean byPrefix = random.nextBoolean();
    boolean reverse = random.nextBoolean();
    var hex = HexFormat.of();
    var expected =
        (reverse ? model.descendingMap() : model)
            .values().stream()
                .filter(this::isLive)
                .filter(
                    change ->
                        byPrefix
                            ? hex.formatHex(change.key().toArray())
                                .startsWith(hex.formatHex(bound.toArray()))
                            : change.key().compareTo(bound) < 0)
                .map(change -> new ScanKeys.Item(change.key(), change.value(), change.expiresAt()))
                .toList();
    var range = ScanKeys.range(byPrefix ? bound : null, null, byPrefix ? null : bound, reverse);
    var found = new ArrayList<ScanKeys.Item>();
    String next = null;
    do {
      var page = engine.read(new ScanKeys(range, random.nextInt(1, 6), next, false)::read);
      found.addAll(page.items());
      next = page.next();
    } while (next != null);
    assertEquals(expected, found);
  }

  private void checkFeed() {
    engine.advance(Duration.ZERO);
    var kept = new ArrayList<Change>();
    for (var page = page("oldest"); !page.changes().isEmpty(); page = page(page.next())) {
      page.changes().forEach(entry -> kept.add(entry.content()));
    }
    int dropped = history.size() - kept.size();
    assertEquals(history.stream().skip(dropped).map(Recorded::change).toList(), kept);
    long cutoff = engine.time.wallMillis() - RETENTION.toMillis();
    assertTrue(dropped == 0 || history.get(dropped - 1).time <= cutoff, "dropped too soon");
    assertTrue(kept.isEmpty() || history.get(dropped).time > cutoff - 1000, "kept too long");
  }
}
