package dev.skerry.server.realtime;

import dev.skerry.engine.Rows;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.documents.Selection;
import dev.skerry.features.live.LiveResult;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A result and its subscribers, who share all of its work. Live queries' thread only. */
final class LiveQuery {
  record Key(Scopes.Name scope, Selection selection) {}

  final Key key;
  final LiveResult result;
  final Set<Subscriber> joining = new LinkedHashSet<>(1);
  final Set<Subscriber> following = new LinkedHashSet<>(1);

  /** Counts the loads asked for, so that the outcome of an outdated one is ignored. */
  int loads;

  boolean loading;
  Selection.@Nullable Candidates found;

  LiveQuery(Key key, LiveResult result) {
    this.key = key;
    this.result = result;
  }

  /** Sends what is due. Returns false, and sends nothing, if the result has to be loaded first. */
  boolean publish(Rows rows, Backlog backlog) {
    if (found != null) {
      result.load(rows, found);
      found = null;
      loading = false;
    } else if (!loading && !joining.isEmpty()) {
      result.dropExpired(rows);
    }
    if (loading || result.needsLoad()) {
      return loading;
    }
    var changes = result.advance(rows, !following.isEmpty());
    if (changes != null) {
      backlog.requireRoomForChanges();
      try (var message = backlog.reliable(changes)) {
        following.forEach(subscriber -> subscriber.changed(message));
      }
    }
    if (!joining.isEmpty()) {
      try (var message = backlog.reliable(result.snapshot(rows))) {
        joining.forEach(subscriber -> subscriber.started(message));
      }
      following.addAll(joining);
      joining.clear();
    }
    return true;
  }
}
