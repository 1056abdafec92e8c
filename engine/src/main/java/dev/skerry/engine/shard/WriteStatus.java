package dev.skerry.engine.shard;

/** What became of a write id. */
public sealed interface WriteStatus {
  /** Durable, and included in the revision. */
  record Committed(long revision) implements WriteStatus {}

  /** Taken, and not durable yet. */
  record Pending() implements WriteStatus {}

  /** Past the end of a finished epoch, so it will never appear. */
  record NotCommitted() implements WriteStatus {}

  /** The store has no record of that epoch. */
  record Unknown() implements WriteStatus {}

  /** No write has been given this id. */
  record NeverIssued() implements WriteStatus {}
}
