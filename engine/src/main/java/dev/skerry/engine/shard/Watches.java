package dev.skerry.engine.shard;

import dev.skerry.engine.Notice;
import dev.skerry.engine.store.Batch;
import dev.skerry.engine.store.Store;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** Lets readers wait for a commit without polling. Any thread may ask. */
public final class Watches {
  private record Watch(Predicate<Batch> test, CompletableFuture<Void> event) {}

  private final Store store;
  private final Set<Watch> waiting = ConcurrentHashMap.newKeySet();

  Watches(Store store) {
    this.store = store;
    store.subscribe(this::committed);
  }

  /**
   * Completes once a later batch may carry the notice. Ask before reading what the notice is about,
   * and complete the future yourself to stop waiting.
   */
  public CompletableFuture<Void> next(Notice notice) {
    return when(batch -> batch.opensEpoch() || batch.effects().notices().contains(notice));
  }

  /** Completes once reads include the revision. Complete it yourself to stop waiting. */
  public CompletableFuture<Void> revision(long revision) {
    var reached = when(batch -> batch.position().revision() >= revision);
    if (store.position().revision() >= revision) {
      reached.complete(null);
    }
    return reached;
  }

  private CompletableFuture<Void> when(Predicate<Batch> test) {
    var watch = new Watch(test, new CompletableFuture<>());
    waiting.add(watch);
    var _ = watch.event.whenComplete((_, _) -> waiting.remove(watch));
    return watch.event;
  }

  private void committed(Batch batch) {
    if (!waiting.isEmpty()) {
      for (var watch : waiting) {
        if (watch.test.test(batch)) {
          watch.event.complete(null);
        }
      }
    }
  }
}
