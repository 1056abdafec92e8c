package dev.skerry.features.json;

import dev.skerry.engine.codec.Bytes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** The member names that lead to a place in a document. None is the document itself. */
public record FieldPath(List<Bytes> names) {
  public static final FieldPath ROOT = new FieldPath(List.of());

  /** Empty parts are kept, for the caller to refuse in its own words. */
  public static FieldPath split(Bytes dotted) {
    var names = new ArrayList<Bytes>();
    int from = 0;
    for (int at = 0; at <= dotted.length(); at++) {
      if (at == dotted.length() || dotted.array()[dotted.offset() + at] == '.') {
        names.add(dotted.slice(from, at));
        from = at + 1;
      }
    }
    return new FieldPath(names);
  }

  public int size() {
    return names.size();
  }

  public boolean hasEmptyName() {
    return names.contains(Bytes.EMPTY);
  }

  /** Whether one is the other, or leads to it. */
  public boolean overlaps(FieldPath other) {
    int shared = Math.min(size(), other.size());
    return names.subList(0, shared).equals(other.names.subList(0, shared));
  }

  @Override
  public String toString() {
    return names.stream().map(Bytes::toString).collect(Collectors.joining("."));
  }
}
