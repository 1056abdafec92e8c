package dev.skerry.engine.shard;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.testing.ManualTime;
import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ShardClockTest {
  private final ManualTime time = new ManualTime();

  @Test
  void behindTheStoredTimeItRunsATenthSlowUntilTheWallClockCatchesUp() {
    long stored = time.wallMillis() + 1000;
    var clock = new ShardClock(time, stored);
    assertEquals(stored, clock.now());
    time.advance(Duration.ofSeconds(5));
    assertEquals(stored + 4500, clock.now());
    time.advance(Duration.ofSeconds(6));
    assertEquals(time.wallMillis(), clock.now());
  }

  @Test
  void itNeverRunsBackwardsOrStandsStillWhateverTheWallClockDoes() {
    var random = new Random(1);
    var clock = new ShardClock(time, 0);
    for (int step = 0; step < 10_000; step++) {
      long before = clock.now();
      time.setWallBy(Duration.ofMillis(random.nextInt(3) == 0 ? random.nextInt(-5000, 5000) : 0));
      assertTrue(clock.now() >= Math.max(before, time.wallMillis()));
      time.advance(Duration.ofMillis(100));
      assertTrue(clock.now() >= before + 89);
    }
  }
}
