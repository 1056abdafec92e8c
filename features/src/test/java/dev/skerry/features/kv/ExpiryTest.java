package dev.skerry.features.kv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class ExpiryTest extends KeysFixture {
  private static final Bytes KEY = Bytes.utf8("k");

  private boolean isStored() {
    return engine.read(rows -> rows.get(Keys.ROWS, KEY)).isPresent();
  }

  @Test
  void aDeadlineIsAbsoluteSoDowntimeCounts() {
    write(put("k", "v", Duration.ofSeconds(2)));
    engine.advance(Duration.ofMillis(1999));
    assertEquals(Optional.of("v"), get("k"));
    engine.close();
    engine.time.advance(Duration.ofMillis(1));
    engine.start(false);
    assertEquals(Optional.empty(), get("k"));
  }

  @Test
  void aSweptKeyStaysGoneAndTimeGoesOnWhenTheClockIsSetBack() {
    var before = write(put("k", "v", Duration.ofSeconds(2)));
    engine.advance(Duration.ofSeconds(2));
    assertFalse(isStored());
    engine.time.setWallBy(Duration.ofHours(-1));
    engine.restart();

    assertEquals(Optional.empty(), get("k"));
    var after = write(put("other", "v", Duration.ofSeconds(9)));
    assertTrue(after.revision() > before.revision());
    assertEquals(Optional.of("v"), get("other"));
    engine.advance(Duration.ofSeconds(10));
    assertEquals(Optional.empty(), get("other"));
  }

  @Test
  void anExpiredKeyIsAbsentToAConditionBeforeItIsSwept() {
    var create = new WriteKeys(List.of(put("k", "new")), new Condition(null, Versions.ANY), null);
    engine.run(
        txn -> {
          new WriteKeys(List.of(put("k", "old", Duration.ofNanos(1))), Condition.NONE, null)
              .run(txn);
          return create.run(txn);
        });
    engine.advance(Duration.ofSeconds(1));
    assertEquals(Optional.of("new"), get("k"));
  }

  @Test
  void aRequestIdHoldsForADayAndThenLeavesNothing() {
    var once = new WriteKeys(List.of(delete("k")), Condition.NONE, Bytes.utf8("request"));
    var first = engine.run(once);
    engine.advance(Duration.ofDays(1).minusMillis(1));
    assertEquals(first, engine.run(once));
    engine.advance(Duration.ofMillis(1));
    assertEquals(0, engine.read(Rows::logicalBytes));
    assertNotEquals(first, engine.run(once));
  }
}
