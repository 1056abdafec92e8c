package dev.skerry.server.realtime;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.documents.DocumentChange;
import dev.skerry.features.live.Allowance;
import dev.skerry.features.live.LiveCollection;
import dev.skerry.features.live.LiveResult;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The watched collections, by the name of their scope and by its present number. Live queries'
 * thread only.
 */
final class LiveScopes {
  private static final class Entry {
    final Map<Bytes, LiveCollection> collections = new HashMap<>();
    Scope number = Scope.SHARD;
  }

  private final ChangeQueue queue;
  private final Allowance allowance = new Allowance(Runtime.getRuntime().maxMemory() / 6);
  private final Map<Scopes.Name, Entry> byName = new HashMap<>();
  private final Map<ChangeQueue.Watched, LiveCollection> byNumber = new HashMap<>();

  LiveScopes(ChangeQueue queue) {
    this.queue = queue;
  }

  Set<Scopes.Name> names() {
    return Set.copyOf(byName.keySet());
  }

  @Nullable LiveCollection find(DocumentChange change) {
    return byNumber.get(new ChangeQueue.Watched(change.scope(), change.collection()));
  }

  /** Changes to it are heard once {@link #renumber} has been called. */
  LiveResult open(LiveQuery.Key key, int textBytes) {
    queue.scopes.add(key.scope());
    var entry = byName.computeIfAbsent(key.scope(), _ -> new Entry());
    var name = key.selection().collection();
    var collection =
        entry.collections.computeIfAbsent(name, _ -> new LiveCollection(name, allowance));
    watch(entry, name, collection);
    try {
      return collection.open(key.selection(), textBytes);
    } finally {
      forgetIfUnused(key, entry);
    }
  }

  void close(LiveQuery query) {
    var entry = requireNonNull(byName.get(query.key.scope()));
    requireNonNull(entry.collections.get(query.key.selection().collection())).close(query.result);
    forgetIfUnused(query.key, entry);
  }

  private void forgetIfUnused(LiveQuery.Key key, Entry entry) {
    var name = key.selection().collection();
    if (requireNonNull(entry.collections.get(name)).results().isEmpty()) {
      entry.collections.remove(name);
      unwatch(entry, name);
    }
    if (entry.collections.isEmpty()) {
      byName.remove(key.scope());
      queue.scopes.remove(key.scope());
    }
  }

  /** Looks the scope's number up, and returns its results if that has changed. */
  List<LiveResult> renumber(Rows rows, Scopes.Name name) {
    var entry = byName.get(name);
    var number = Scopes.enter(rows, name).scope();
    if (entry == null || entry.number.equals(number)) {
      return List.of();
    }
    entry.collections.keySet().forEach(collection -> unwatch(entry, collection));
    entry.number = number;
    entry.collections.forEach((collection, live) -> watch(entry, collection, live));
    return entry.collections.values().stream().flatMap(live -> live.results().stream()).toList();
  }

  private void watch(Entry entry, Bytes name, LiveCollection collection) {
    var watched = new ChangeQueue.Watched(entry.number, name);
    byNumber.put(watched, collection);
    queue.collections.add(watched);
  }

  private void unwatch(Entry entry, Bytes name) {
    var watched = new ChangeQueue.Watched(entry.number, name);
    byNumber.remove(watched);
    queue.collections.remove(watched);
  }
}
