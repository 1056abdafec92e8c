package dev.skerry.features.cache;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.ActionsFixture;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What depends on the clock, or on work that goes on between commands. */
class CacheTimeTest extends ActionsFixture {
  private static final List<String> ADDERS = List.of("hset", "sadd", "rpush", "zadd");

  /** The engine's index of timers, undecoded. */
  private static final KeySpace<Bytes, Bytes> TIMERS =
      new KeySpace<>(4, KeySpace.Kind.SHARED, Codec.RAW, Codec.RAW);

  private JsonText cache(String verb, String fields) {
    return call("cache." + verb, "{'key':'k'," + fields + "}");
  }

  private Step add(String verb, int number) {
    return prepare(
        "cache." + verb,
        "{'key':'k','field':'f#','member':'m#','score':#,'value':#,'quiet':true}"
            .replace("#", "" + number));
  }

  private void fill(String verb, int elements) {
    engine.change(
        txn -> IntStream.range(0, elements).forEach(number -> add(verb, number).runIn(txn)));
  }

  private void assertNothingIsLeft() {
    for (int step = 0; step < 50 && rowsIn(TIMERS) > 0; step++) {
      engine.advance(Duration.ofMillis(1));
    }
    assertEquals(0, rowsIn(TIMERS));
    assertEquals(0, engine.read(Rows::logicalBytes));
  }

  @Test
  void anExpiredCollectionIsPurgedInStepsThatSurviveARestart() {
    for (var verb : ADDERS) {
      fill(verb, 1000);
      cache("expire", "'ttl_ms':10");
      long full = engine.read(Rows::logicalBytes);
      engine.advance(Duration.ofMillis(9));
      assertEquals(full, engine.read(Rows::logicalBytes), verb);
      engine.advance(Duration.ofMillis(1));
      assertEquals(0, rowsIn(Cache.ENTRIES), verb);
      assertTrue(engine.read(Rows::logicalBytes) > full / 2, verb);
      engine.restart();
      assertNothingIsLeft();
    }
  }

  @Test
  void aPurgeOfLargeElementsTakesFewAtATime() {
    IntStream.range(0, 6).forEach(_ -> cache("rpush", "'value':'" + "x".repeat(600_000) + "'"));
    cache("expire", "'ttl_ms':0");
    engine.advance(Duration.ZERO);
    assertEquals(4, rowsIn(Elements.SPACE));
    assertNothingIsLeft();
  }

  @Test
  void anExpiredKeyIsAbsentBeforeAnySweep() {
    for (var verb : ADDERS) {
      fill(verb, 3);
      engine.change(
          txn -> {
            var key = Bytes.utf8("k");
            Cache.save(txn, key, Cache.find(txn, key).orElseThrow().expiringAt(txn.now()));
            assertEquals(json("{'keys':[]}"), prepare("cache.keys", "{}").runIn(txn));
            assertEquals(json("null"), prepare("cache.get", "{'key':'k'}").runIn(txn));
            add("rpush", 7).runIn(txn);
          });
      engine.advance(Duration.ofMillis(5));
      assertEquals(json("[7]"), call("cache.get", "{'key':'k'}"), verb);
      assertEquals(json("{'deleted':true}"), call("cache.delete", "{'key':'k'}"));
      assertNothingIsLeft();
    }
  }

  @Test
  void aKeyHasOneTimerHoweverOftenItsExpiryMoves() {
    for (int ttl = 100; ttl < 110; ttl++) {
      cache("set", "'value':'" + "x".repeat(5000) + "','ttl_ms':" + ttl);
      cache("expire", "'ttl_ms':" + 2 * ttl);
    }
    assertEquals(1, rowsIn(TIMERS));
    assertEquals(1, rowsIn(Elements.SPACE));
    cache("set", "'value':1");
    assertEquals(0, rowsIn(TIMERS));
    assertEquals(0, rowsIn(Elements.SPACE));
  }

  @Test
  void aRateWindowIsRemovedWhenItEnds() {
    cache("rate_limit", "'limit':1,'window_ms':60000");
    assertEquals(json("true"), field(cache("rate_limit", "'limit':1,'window_ms':1000"), "allowed"));
    engine.advance(Duration.ofMillis(999));
    assertEquals(
        json("false"), field(cache("rate_limit", "'limit':1,'window_ms':1000"), "allowed"));
    engine.advance(Duration.ofMillis(1));
    assertNothingIsLeft();
  }

  @Test
  void whatHasExpiredStaysSoAfterARestartWithAnEarlierClock() {
    cache("set", "'value':5,'ttl_ms':100");
    cache("lease_acquire", "'owner':'a','ttl_ms':100");
    engine.advance(Duration.ofMillis(100));
    engine.time.setWallBy(Duration.ofHours(-1));
    engine.restart();
    assertEquals(json("1"), cache("increment", "'by':1"));
    assertEquals(json("2"), field(cache("lease_acquire", "'owner':'b','ttl_ms':100"), "token"));
  }
}
