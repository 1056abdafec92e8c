package dev.skerry.engine;

import org.jspecify.annotations.Nullable;

/** The keys with {@code from <= key < until}, in either direction. A null end is open. */
public record Range<K>(@Nullable K from, @Nullable K until, boolean descending) {
  public static <K> Range<K> of(@Nullable K from, @Nullable K until) {
    return new Range<>(from, until, false);
  }

  public Range<K> reversed() {
    return new Range<>(from, until, !descending);
  }
}
