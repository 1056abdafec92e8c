package dev.skerry.features.documents;

import dev.skerry.engine.codec.Bytes;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;

/** The first few of the hits that it is offered. It keeps fewer if their keys are large. */
final class Ranking {
  private static final long MAX_BYTES = 16 << 20;

  record Hit(Bytes orderKey, Bytes id) {}

  final Comparator<Bytes> order;
  private final NavigableSet<Hit> hits;
  private int capacity;
  private long bytes;

  Ranking(int capacity, boolean descending) {
    this.capacity = capacity;
    order = descending ? Comparator.reverseOrder() : Comparator.naturalOrder();
    hits = new TreeSet<>(Comparator.comparing(Hit::orderKey, order));
  }

  void offer(Hit hit) {
    hits.add(hit);
    bytes += hit.orderKey.length();
    while (hits.size() > capacity || (bytes > MAX_BYTES && hits.size() > 1)) {
      bytes -= hits.removeLast().orderKey.length();
      // Never more again, or a later hit could take the place of one that was dropped.
      capacity = Math.min(capacity, hits.size());
    }
  }

  /** Whether there may be hits after the last. */
  boolean isFull() {
    return hits.size() == capacity;
  }

  NavigableSet<Hit> hits() {
    return hits;
  }
}
