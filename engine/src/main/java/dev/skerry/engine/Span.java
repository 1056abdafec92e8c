package dev.skerry.engine;

import dev.skerry.engine.codec.Bytes;

/** The stored keys from {@code from} up to, but not including, {@code until}. */
public record Span(Bytes from, Bytes until) {
  public boolean isEmpty() {
    return from.compareTo(until) >= 0;
  }
}
