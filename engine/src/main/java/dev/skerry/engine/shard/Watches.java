package dev.skerry.engine.shard;

import static java.util.Objects.requireNonNullElse;

import dev.skerry.engine.Notice;
import dev.skerry.engine.store.Batch;
import dev.skerry.engine.store.Store;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Lets readers wait for a commit without polling. Any thread may ask. */
@SuppressWarnings("UndefinedEquals") // Futures are told apart by identity.
public final class Watches {
  /**
   * Is called on the thread that applied a batch, before its replies leave, so it must be quick.
   */
  public interface Listener {
    /** Is told of every revision, even one with no notice. */
    void noticed(long revision, Set<Notice> notices);

    /**
     * Anything up to the revision may have changed unannounced: before listening, or between
     * epochs.
     */
    void missed(long revision);
  }

  private final Store store;
  private final Map<Notice, Set<CompletableFuture<Void>>> byNotice = new ConcurrentHashMap<>();
  private final Map<CompletableFuture<Void>, Long> byRevision = new ConcurrentHashMap<>();
  private final List<Listener> listeners = new CopyOnWriteArrayList<>();

  Watches(Store store) {
    this.store = store;
    store.subscribe(this::committed);
  }

  public void listen(Listener listener) {
    listeners.add(listener);
    listener.missed(store.position().revision());
  }

  /**
   * Completes once a later batch may carry the notice. Ask before reading what the notice is about,
   * and complete the future yourself to stop waiting.
   */
  public CompletableFuture<Void> next(Notice notice) {
    var event = new CompletableFuture<Void>();
    byNotice.compute(
        notice,
        (_, others) -> {
          var events = others == null ? new HashSet<CompletableFuture<Void>>() : others;
          events.add(event);
          return events;
        });
    var _ =
        event.whenComplete(
            (_, _) ->
                byNotice.computeIfPresent(
                    notice,
                    (_, events) -> events.remove(event) && events.isEmpty() ? null : events));
    return event;
  }

  /** Completes once reads include the revision. Complete it yourself to stop waiting. */
  public CompletableFuture<Void> revision(long revision) {
    var reached = new CompletableFuture<Void>();
    byRevision.put(reached, revision);
    var _ = reached.whenComplete((_, _) -> byRevision.remove(reached));
    if (store.position().revision() >= revision) {
      reached.complete(null);
    }
    return reached;
  }

  private void committed(Batch batch) {
    var notices = batch.effects().notices();
    long reachedRevision = batch.position().revision();
    if (batch.opensEpoch()) {
      List.copyOf(byNotice.keySet()).forEach(this::wake);
      listeners.forEach(listener -> listener.missed(reachedRevision));
    } else {
      if (!byNotice.isEmpty()) {
        notices.forEach(this::wake);
      }
      listeners.forEach(listener -> listener.noticed(reachedRevision, notices));
    }
    byRevision.forEach(
        (reached, revision) -> {
          if (reachedRevision >= revision) {
            reached.complete(null);
          }
        });
  }

  private void wake(Notice notice) {
    requireNonNullElse(byNotice.remove(notice), Set.<CompletableFuture<Void>>of())
        .forEach(event -> event.complete(null));
  }
}
