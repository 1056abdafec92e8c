package dev.skerry.engine;

import dev.skerry.engine.codec.Bytes;

/** The stored keys from {@code from} up to, but not including, {@code until}. */
public record Span(Bytes from, Bytes until) {
  public boolean contains(Bytes key) {
    return from.compareTo(key) <= 0 && key.compareTo(until) < 0;
  }

  /** What this and the other have in common. */
  public Span within(Span other) {
    return new Span(
        from.compareTo(other.from) > 0 ? from : other.from,
        until.compareTo(other.until) < 0 ? until : other.until);
  }

  public boolean isEmpty() {
    return from.compareTo(until) >= 0;
  }
}
