package dev.skerry.engine.store;

import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Where rows have been deleted since that part of the store was last compacted. The caller locks.
 */
final class DeletedRows {
  /** A count of deletes in one key space, and the keys that they lie between. */
  record Area(Span span, long count) {
    private Area and(Area other) {
      var from = Collections.min(List.of(span.from(), other.span.from()));
      var until = Collections.max(List.of(span.until(), other.span.until()));
      return new Area(new Span(from, until), count + other.count);
    }
  }

  private final Map<Byte, Area> bySpace = new HashMap<>();

  void add(Effects effects) {
    byte[] first = null;
    byte[] last = null;
    long count = 0;
    for (var row : effects.rows().entrySet()) {
      if (!Effects.isDeleted(row.getValue())) {
        continue;
      }
      if (first != null && last != null && first[0] != row.getKey()[0]) {
        add(first, last, count);
        count = 0;
      }
      first = count++ == 0 ? row.getKey() : first;
      last = row.getKey();
    }
    if (first != null && last != null) {
      add(first, last, count);
    }
  }

  private void add(byte[] first, byte[] last, long count) {
    var span = new Span(Bytes.of(first), Bytes.of(last).successor());
    bySpace.merge(first[0], new Area(span, count), Area::and);
  }

  boolean isEmpty() {
    return bySpace.isEmpty();
  }

  /** Removes and returns the areas that pass the test. */
  List<Span> take(Predicate<Area> worthCompacting) {
    var taken = bySpace.values().stream().filter(worthCompacting).toList();
    bySpace.values().removeAll(taken);
    return taken.stream().map(Area::span).toList();
  }
}
