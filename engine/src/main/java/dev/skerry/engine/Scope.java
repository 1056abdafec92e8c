package dev.skerry.engine;

/** The number of a namespace and partition. It is in every key, and is never reused. */
public record Scope(long number) {
  /** Holds what belongs to the whole shard. */
  public static final Scope SHARD = new Scope(0);
}
