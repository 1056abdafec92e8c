package dev.skerry.features.kv;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.testing.Eventually;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FeedRetentionTest extends KeysFixture {
  private static final Duration STEP = Duration.ofSeconds(10);

  @Test
  void aCursorGetsTheDeleteAndThenThePutOrExpiresButNeverThePutAlone() {
    write(put("k", "first"));
    var cursor = page("head").next();
    engine.advance(STEP);
    write(delete("k"));
    engine.advance(STEP);
    write(put("k", "second"));

    engine.advance(RETENTION.minus(STEP).minusMillis(1));
    assertEquals(List.of(false, true), changes(cursor).stream().map(Change::isPut).toList());
    assertEquals(changes(cursor), changes("oldest"));
    for (int justAtAndAfter = 0; justAtAndAfter < 2; justAtAndAfter++) {
      engine.advance(Duration.ofMillis(1));
      var oldest = assertInstanceOf(ReadFeed.Expired.class, feed(cursor)).oldest();
      assertEquals(
          List.of(Bytes.utf8("second")), changes(oldest).stream().map(Change::value).toList());
    }
  }

  @Test
  void aCaughtUpCursorOutlivesAllHistory() {
    write(put("k", "v"));
    var cursor = page("head").next();
    engine.advance(RETENTION);
    assertEquals(List.of(), changes("oldest"));
    write(delete("k"));
    assertEquals(1, changes(cursor).size());
  }

  @Test
  void aNewRetentionAppliesToWhatIsAlreadyThere() {
    write(put("k", "v"));
    engine.run(txn -> Feed.configure(txn, null, Duration.ZERO));
    engine.advance(Duration.ofDays(1000));
    assertEquals(1, changes("oldest").size());
    engine.run(txn -> Feed.configure(txn, null, Duration.ofDays(1)));
    engine.advance(Duration.ZERO);
    assertEquals(List.of(), changes("oldest"));
  }

  @Test
  void retentionGoesOnAfterAClockThatWasYearsAheadIsReset() {
    engine.advance(Duration.ofDays(3650));
    write(put("k", "from the future"));
    engine.close();
    engine.time.setWallBy(Duration.ofDays(-3650));
    engine.start(true);
    write(put("k", "old"));
    engine.advance(STEP);
    write(put("k", "new"));
    engine.advance(RETENTION.minus(STEP));
    assertEquals(
        List.of(Bytes.utf8("new")), changes("oldest").stream().map(Change::value).toList());
  }

  @Test
  void trimmedHistoryGivesItsDiskSpaceBackOnAQuietServer() {
    var random = new Random(1);
    for (int count = 0; count < 200; count++) {
      var value = new byte[100_000];
      random.nextBytes(value);
      write(Operation.put(Bytes.utf8("k"), Bytes.of(value), 0));
    }
    write(delete("k"));
    engine.restart();
    assertTrue(tableBytes() > 15 << 20);
    engine.advance(RETENTION);
    Eventually.holds("the space is freed", () -> tableBytes() < 5 << 20);
  }
}
