package dev.skerry.engine.log;

import dev.skerry.engine.store.Batch;
import dev.skerry.engine.store.DiskGuard;
import dev.skerry.engine.store.Store;
import dev.skerry.engine.store.StoreException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The log of a single machine: RocksDB's own write-ahead log, synced for each batch. */
public final class LocalLog implements CommitLog {
  private static final CompletableFuture<Void> DONE = CompletableFuture.completedFuture(null);

  /** Below this, handing a batch to another thread costs more than the writer gains meanwhile. */
  private static final int LARGE_BATCH_BYTES = 256 << 10;

  private final Store store;
  private final DiskGuard disk;
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("skerry-log").daemon().factory());

  public LocalLog(Store store, DiskGuard disk) {
    this.store = store;
    this.disk = disk;
  }

  @Override
  public CompletableFuture<Void> open(Runnable onLost) {
    return CompletableFuture.runAsync(this::recover, thread);
  }

  private void recover() {
    if (store.writable()) {
      return;
    }
    if (!disk.makeRoomToReopen()) {
      throw new StoreException("the disk is full");
    }
    store.reopen();
  }

  @Override
  public CompletableFuture<Void> append(Batch batch) {
    return CompletableFuture.runAsync(
        () -> {
          if (!store.apply(batch)) {
            throw new StoreException("a batch does not follow the last one");
          }
        },
        batch.effects().holdsAtLeast(LARGE_BATCH_BYTES) ? thread : Runnable::run);
  }

  @Override
  public int window() {
    return 1;
  }

  /** A write is in the store before it is acknowledged, so there is nothing to wait for. */
  @Override
  public CompletableFuture<Void> readBarrier() {
    return DONE;
  }

  @Override
  public void close() {
    thread.close();
  }
}
