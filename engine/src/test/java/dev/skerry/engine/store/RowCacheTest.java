package dev.skerry.engine.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowCacheTest {
  private static final int KEYS = 3000;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void whateverItAnswersWasTrueAtThatRevision(int seed) {
    var random = new Random(seed);
    var cache = new RowCache(0);
    var history =
        Stream.generate(() -> new TreeMap<>(Map.of(0L, Effects.DELETED))).limit(KEYS).toList();
    long newest = 0;
    int hits = 0;
    for (int step = 0; step < 200_000; step++) {
      int number = random.nextInt(random.nextBoolean() ? 50 : KEYS);
      var key = ("key" + number).getBytes(UTF_8);
      var versions = history.get(number);
      if (random.nextInt(4) == 0) {
        var effects = new Effects();
        versions.put(++newest, randomValue(random));
        versions.headMap(versions.floorKey(Math.max(0, newest - 5))).clear();
        effects.rows().put(key, versions.get(newest));
        cache.apply(
            new Batch(
                1, newest - 1, new Position(Position.ORIGIN.database(), 1, newest, 0, 0), effects));
        continue;
      }
      long revision = Math.max(0, newest - (random.nextBoolean() ? 0 : random.nextInt(5)));
      var expected = versions.floorEntry(revision).getValue();
      var cached = cache.get(key, revision);
      if (cached == null) {
        cache.offer(key, expected, revision);
      } else {
        hits++;
        assertArrayEquals(expected, cached);
        assertEquals(Effects.isDeleted(expected), Effects.isDeleted(cached));
      }
    }
    assertTrue(hits > 50_000, "only " + hits + " hits");
  }

  private static byte[] randomValue(Random random) {
    var value = new byte[random.nextInt(20) == 0 ? random.nextInt(40_000) : random.nextInt(600)];
    random.nextBytes(value);
    return random.nextInt(10) == 0 ? Effects.DELETED : value;
  }
}
