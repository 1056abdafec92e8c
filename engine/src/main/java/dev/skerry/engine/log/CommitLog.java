package dev.skerry.engine.log;

import dev.skerry.engine.store.Batch;
import java.util.concurrent.CompletableFuture;

/**
 * Makes a shard's batches durable, in order, and applies them to its store. Only the shard's writer
 * calls {@link #open} and {@link #append}. Every future ends in bounded time, on any thread.
 */
public interface CommitLog extends AutoCloseable {
  /**
   * Takes the right to write, with the store caught up. The shard then appends the batch that opens
   * its epoch. An earlier append may still land before that batch, but never after it.
   *
   * @param onLost called if the right is lost with no append to fail
   */
  CompletableFuture<Void> open(Runnable onLost);

  /**
   * Succeeds once the batch is durable and applied. A failure means that the log is lost: this and
   * later batches may or may not commit, and {@link #open} must be called again.
   */
  CompletableFuture<Void> append(Batch batch);

  /** How many appends are worth having under way at once. */
  int window();

  /** Succeeds once the store holds every write that was acknowledged, anywhere, before the call. */
  CompletableFuture<Void> readBarrier();

  @Override
  void close();
}
