package dev.skerry.engine.shard;

import dev.skerry.engine.log.CommitLog;
import dev.skerry.engine.store.Batch;
import dev.skerry.engine.store.Store;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;

/** A log that does nothing until it is stepped, and then delays, refuses or loses batches. */
final class UnreliableLog implements CommitLog {
  private record Append(Batch batch, CompletableFuture<Void> answer) {}

  /** Every batch that reached the store, skipped ones too, as a replica would receive them. */
  final List<byte[]> entries;

  private final Store store;
  private final Random random;
  private final Queue<Append> appends = new ArrayDeque<>();
  private final Queue<CompletableFuture<Void>> requests = new ArrayDeque<>();

  /** Reported as failed, and yet they may land at any later time. */
  private final Queue<Batch> stragglers = new ArrayDeque<>();

  private Runnable onLost = () -> {};

  UnreliableLog(Store store, Random random, List<byte[]> entries) {
    this.store = store;
    this.random = random;
    this.entries = entries;
  }

  void step(boolean faulty) {
    int fault = faulty ? random.nextInt(40) : -1;
    if (fault == 0) {
      onLost.run();
    }
    if (!stragglers.isEmpty() && (!faulty || random.nextInt(3) == 0)) {
      land(stragglers.remove());
    }
    if (!requests.isEmpty()) {
      answer(requests.remove(), fault < 0 || fault > 7);
    }
    var append = appends.poll();
    if (append != null) {
      boolean landed = fault != 1 && fault != 2 && land(append.batch);
      if (fault == 2) {
        stragglers.add(append.batch);
      }
      answer(append.answer, landed && fault != 3);
    }
  }

  private boolean land(Batch batch) {
    entries.add(batch.encode());
    return store.apply(batch);
  }

  private static void answer(CompletableFuture<Void> future, boolean success) {
    if (success) {
      future.complete(null);
    } else {
      future.completeExceptionally(new IOException("injected"));
    }
  }

  @Override
  public CompletableFuture<Void> open(Runnable lost) {
    onLost = lost;
    return readBarrier();
  }

  @Override
  public CompletableFuture<Void> append(Batch batch) {
    var append = new Append(batch, new CompletableFuture<>());
    appends.add(append);
    return append.answer;
  }

  @Override
  public int window() {
    return 3;
  }

  @Override
  public CompletableFuture<Void> readBarrier() {
    var request = new CompletableFuture<Void>();
    requests.add(request);
    return request;
  }

  @Override
  public void close() {}
}
