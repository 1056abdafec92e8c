package dev.skerry.server.pipeline;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/**
 * Keeps a connection's requests on one subject in the order sent, while those on others overlap.
 * Writes are queued in order anyway, so only a read must wait: for the writes before it to commit.
 * What follows it on that subject waits until it has pinned its view. Event loop only.
 */
public final class Lanes<K> {
  private record Waiting(boolean writes, Runnable start) {}

  private static final class Lane {
    int writesUnderWay;
    final Queue<Waiting> waiting = new ArrayDeque<>(0);
  }

  private final Map<K, Lane> lanes = new HashMap<>();

  public boolean isBusy(K subject) {
    return lanes.containsKey(subject);
  }

  public void read(K subject, Runnable start) {
    var lane = lanes.get(subject);
    if (lane == null) {
      start.run();
    } else {
      lane.waiting.add(new Waiting(false, start));
    }
  }

  /** The write must lead to a later call of {@link #written}. */
  public void write(K subject, Runnable start) {
    var lane = lanes.computeIfAbsent(subject, _ -> new Lane());
    if (lane.waiting.isEmpty()) {
      lane.writesUnderWay++;
      start.run();
    } else {
      lane.waiting.add(new Waiting(true, start));
    }
  }

  public void written(K subject) {
    var lane = requireNonNull(lanes.get(subject));
    lane.writesUnderWay--;
    while (!lane.waiting.isEmpty() && (lane.writesUnderWay == 0 || lane.waiting.element().writes)) {
      var next = lane.waiting.remove();
      lane.writesUnderWay += next.writes ? 1 : 0;
      next.start.run();
    }
    if (lane.writesUnderWay == 0) {
      lanes.remove(subject);
    }
  }
}
