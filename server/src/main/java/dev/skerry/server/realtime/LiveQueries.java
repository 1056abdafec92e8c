package dev.skerry.server.realtime;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.shard.Shard;
import dev.skerry.features.documents.Selection;
import dev.skerry.features.live.LiveResult;
import dev.skerry.server.http.MemoryBudget;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;

/**
 * Runs every live query on one thread. Each round pins a view, shows it the documents that changed
 * up to that view, and sends the differences. Searches run on the shard's pool, and hold up no
 * round.
 */
public final class LiveQueries implements AutoCloseable {
  private static final int MAX_SEARCHES = 2;

  private final Shard shard;
  final Backlog backlog = new Backlog();
  private final ExecutorService thread =
      new ThreadPoolExecutor(
          1,
          1,
          0,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Thread.ofPlatform().name("skerry-live").daemon().factory(),
          new ThreadPoolExecutor.DiscardPolicy());
  private final AtomicBoolean roundIsDue = new AtomicBoolean();
  private final ChangeQueue queue = new ChangeQueue(this::wake);
  private final LiveScopes scopes = new LiveScopes(queue);
  private final Map<LiveQuery.Key, LiveQuery> byKey = new ConcurrentHashMap<>();
  private final Map<LiveResult, LiveQuery> byResult = new HashMap<>();
  private final Map<Subscriber, LiveQuery> bySubscriber = new HashMap<>();

  /** Opened since the last round, and not yet tied to their scope's number. */
  private final Set<LiveQuery> opened = new LinkedHashSet<>();

  private final Set<LiveQuery> toSearch = new LinkedHashSet<>();
  private final Set<LiveResult> toPublish = new LinkedHashSet<>();
  private int searches;

  public LiveQueries(Shard shard) {
    this.shard = shard;
    shard.watches().listen(queue);
  }

  public int count() {
    return byKey.size();
  }

  public long backlogBytes() {
    return backlog.bytes();
  }

  /** The subscriber must not keep the key: it may be large, and only one copy is counted. */
  void subscribe(LiveQuery.Key key, int textBytes, Subscriber subscriber) {
    thread.execute(
        () -> {
          try {
            var query = byKey.computeIfAbsent(key, _ -> open(key, textBytes));
            query.joining.add(subscriber);
            bySubscriber.put(subscriber, query);
            toPublish.add(query.result);
            wake();
          } catch (RuntimeException e) {
            subscriber.failed(Failure.from(e));
          }
        });
  }

  void unsubscribe(Subscriber subscriber) {
    thread.execute(() -> remove(subscriber));
  }

  private void remove(Subscriber subscriber) {
    var query = bySubscriber.remove(subscriber);
    if (query != null) {
      query.joining.remove(subscriber);
      query.following.remove(subscriber);
      if (query.joining.isEmpty() && query.following.isEmpty()) {
        discard(query);
      }
    }
  }

  private LiveQuery open(LiveQuery.Key key, int textBytes) {
    var query = new LiveQuery(key, scopes.open(key, textBytes));
    byResult.put(query.result, query);
    opened.add(query);
    return query;
  }

  private void discard(LiveQuery query) {
    byKey.remove(query.key);
    byResult.remove(query.result);
    opened.remove(query);
    toSearch.remove(query);
    toPublish.remove(query.result);
    query.loads++;
    scopes.close(query);
  }

  private void fail(LiveQuery query, Throwable cause) {
    var reason = Failure.from(cause);
    dismiss(query.joining, reason);
    dismiss(query.following, reason);
  }

  private void dismiss(Set<Subscriber> subscribers, Failure reason) {
    for (var subscriber : List.copyOf(subscribers)) {
      remove(subscriber);
      subscriber.failed(reason);
    }
  }

  private void wake() {
    if (!roundIsDue.getAndSet(true)) {
      thread.execute(this::round);
    }
  }

  private void round() {
    roundIsDue.set(false);
    try {
      shard.reads().onThisThread(this::catchUp);
    } catch (RuntimeException e) {
      // Some changes may have been taken and not shown, so no result can be trusted.
      var reason = Failure.from(e);
      List.copyOf(byKey.values()).forEach(query -> fail(query, reason));
    }
    startSearches();
  }

  private void catchUp(Rows rows) {
    var news = queue.takeThrough(rows.revision());
    if (news == null) {
      return;
    }
    var renumbered = new HashSet<>(news.missed() ? scopes.names() : news.renumbered());
    opened.forEach(query -> renumbered.add(query.key.scope()));
    for (var name : renumbered) {
      for (var result : scopes.renumber(rows, name)) {
        result.forgetRevisions();
        reload(queryOf(result));
      }
    }
    (news.missed() ? byKey.values() : opened).forEach(this::reload);
    opened.clear();
    for (var change : news.changes()) {
      var collection = scopes.find(change);
      var id = change.id();
      rows.enter(change.scope());
      if (collection != null && id != null) {
        collection.changed(rows, id, toPublish);
      } else if (collection != null) {
        collection.results().forEach(result -> reload(queryOf(result)));
      }
    }
    var due = toPublish.stream().map(this::queryOf).toList();
    toPublish.clear();
    due.forEach(query -> publish(rows, query));
  }

  private void publish(Rows rows, LiveQuery query) {
    if (!backlog.hasRoom()) {
      dismiss(query.joining, MemoryBudget.exhausted());
    }
    try {
      if (byResult.containsKey(query.result)
          && !query.publish(Scopes.enter(rows, query.key.scope()), backlog)) {
        reload(query);
      }
    } catch (RuntimeException e) {
      fail(query, e);
    }
  }

  private LiveQuery queryOf(LiveResult result) {
    return requireNonNull(byResult.get(result));
  }

  private void reload(LiveQuery query) {
    query.loading = true;
    query.found = null;
    query.loads++;
    if (query.key.selection().id() == null) {
      toSearch.add(query);
    } else {
      search(query);
    }
  }

  private void startSearches() {
    while (searches < MAX_SEARCHES && !toSearch.isEmpty()) {
      var query = toSearch.iterator().next();
      toSearch.remove(query);
      search(query);
    }
  }

  private void search(LiveQuery query) {
    int load = query.loads;
    var search = query.result.beginLoad();
    Function<Rows, Selection.Candidates> scoped =
        rows -> search.apply(Scopes.enter(rows, query.key.scope()));
    boolean scans = query.key.selection().id() == null;
    searches += scans ? 1 : 0;
    var _ =
        (scans
                ? shard.reads().scan(Scope.SHARD, scoped)
                : shard.reads().lookUp(Scope.SHARD, scoped))
            .whenCompleteAsync(
                (found, cause) -> {
                  searches -= scans ? 1 : 0;
                  if (query.loads == load && cause != null) {
                    fail(query, cause);
                  } else if (query.loads == load) {
                    query.found = found;
                    toPublish.add(query.result);
                  }
                  wake();
                },
                thread);
  }

  @Override
  public void close() {
    thread.shutdownNow();
    thread.close();
  }
}
