package dev.skerry.server.paths;

import static java.util.Objects.requireNonNull;

import dev.skerry.features.documents.Documents;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Queue;

/**
 * Keeps a connection's requests on one document in the order sent, while those on others overlap.
 * Writes are queued in order anyway, so only a read must wait: for the writes before it to commit.
 * What follows it on that document waits until it has pinned its view. Event loop only.
 */
final class Lanes {
  private record Waiting(boolean writes, Runnable start) {}

  private static final class Lane {
    int writesUnderWay;
    final Queue<Waiting> waiting = new ArrayDeque<>(0);
  }

  private final Map<Documents.Address, Lane> lanes = new HashMap<>();

  void read(Documents.Address address, Runnable start) {
    var lane = lanes.get(address);
    if (lane == null) {
      start.run();
    } else {
      lane.waiting.add(new Waiting(false, start));
    }
  }

  /** The write must lead to a later call of {@link #written}. */
  void write(Documents.Address address, Runnable start) {
    var lane = lanes.computeIfAbsent(address, _ -> new Lane());
    if (lane.waiting.isEmpty()) {
      lane.writesUnderWay++;
      start.run();
    } else {
      lane.waiting.add(new Waiting(true, start));
    }
  }

  void written(Documents.Address address) {
    var lane = requireNonNull(lanes.get(address));
    lane.writesUnderWay--;
    while (!lane.waiting.isEmpty() && (lane.writesUnderWay == 0 || lane.waiting.element().writes)) {
      var next = lane.waiting.remove();
      lane.writesUnderWay += next.writes ? 1 : 0;
      next.start.run();
    }
    if (lane.writesUnderWay == 0) {
      lanes.remove(address);
    }
  }
}
