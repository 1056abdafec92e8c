package dev.skerry.server.realtime;

import dev.skerry.engine.Notice;
import dev.skerry.engine.Scope;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.shard.Watches;
import dev.skerry.features.documents.DocumentChange;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Carries the changes to watched collections from the thread that commits them to the live queries'
 * own.
 */
final class ChangeQueue implements Watches.Listener {
  /** Past this the queries are loaded anew, which then costs less than catching up. */
  private static final int MAX_CHANGES = 100_000;

  record Watched(Scope scope, Bytes collection) {}

  /**
   * What happened up to some revision.
   *
   * @param renumbered the scopes that were made or dropped
   * @param missed whether anything at all may have changed
   */
  record News(Set<DocumentChange> changes, Set<Scopes.Name> renumbered, boolean missed) {}

  private record Commit(long revision, List<DocumentChange> changes, List<Scopes.Name> renumbered) {
    int size() {
      return changes.size() + renumbered.size();
    }
  }

  final Set<Watched> collections = ConcurrentHashMap.newKeySet();
  final Set<Scopes.Name> scopes = ConcurrentHashMap.newKeySet();
  private final Runnable wake;
  private final ArrayDeque<Commit> commits = new ArrayDeque<>();
  private int size;
  private long heardThrough;
  private long missedThrough;
  private boolean awaited;

  ChangeQueue(Runnable wake) {
    this.wake = wake;
  }

  @Override
  public void noticed(long revision, Set<Notice> notices) {
    var commit = new Commit(revision, new ArrayList<>(), new ArrayList<>());
    if (!scopes.isEmpty()) {
      notices.forEach(notice -> sift(notice, commit));
    }
    synchronized (this) {
      if (size + commit.size() > MAX_CHANGES) {
        missed(revision);
      } else if (commit.size() > 0) {
        commits.add(commit);
        size += commit.size();
        awaited = true;
      }
      heard(revision);
    }
  }

  private void sift(Notice notice, Commit commit) {
    var change = DocumentChange.of(notice);
    if (change != null && collections.contains(new Watched(change.scope(), change.collection()))) {
      commit.changes.add(change);
    }
    var scope = Scopes.renumberedBy(notice);
    if (scope != null && scopes.contains(scope)) {
      commit.renumbered.add(scope);
    }
  }

  @Override
  public synchronized void missed(long revision) {
    commits.clear();
    size = 0;
    missedThrough = revision;
    awaited = true;
    heard(revision);
  }

  private void heard(long revision) {
    heardThrough = Math.max(heardThrough, revision);
    if (awaited) {
      awaited = false;
      wake.run();
    }
  }

  /**
   * The news up to exactly that revision, so that no transaction is seen in part. If that cannot be
   * had yet, this gives null, and wakes the caller when a newer view is worth a try.
   */
  synchronized @Nullable News takeThrough(long revision) {
    if (revision > heardThrough) {
      awaited = true;
      return null;
    }
    if (revision < missedThrough) {
      wake.run();
      return null;
    }
    var news = new News(new HashSet<>(), new HashSet<>(), missedThrough != 0);
    missedThrough = 0;
    while (!commits.isEmpty() && commits.element().revision <= revision) {
      var commit = commits.remove();
      size -= commit.size();
      news.changes.addAll(commit.changes);
      news.renumbered.addAll(commit.renumbered);
    }
    return news;
  }
}
