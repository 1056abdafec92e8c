package dev.skerry.engine.shard;

import dev.skerry.engine.TimeSource;
import dev.skerry.engine.Timer;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * What a shard needs from its surroundings.
 *
 * @param timers every kind of timer that a command may set
 * @param hasRoom whether commands that add data may run
 * @param resetClock whether to start from the wall clock even if the stored time is later
 */
public record ShardSettings(
    List<Timer<?>> timers, TimeSource time, BooleanSupplier hasRoom, boolean resetClock) {}
