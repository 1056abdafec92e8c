package dev.skerry.server.commands;

import dev.skerry.engine.Notice;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.shard.Watches;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The polls that found nothing. A notice wakes only the oldest of its own, so none stampede. */
@SuppressWarnings("UndefinedEquals") // Futures are told apart by identity.
final class Waiters implements Watches.Listener {
  private final Map<Notice, LinkedHashSet<CompletableFuture<Void>>> lines = new HashMap<>();

  /** Call from the command that found nothing, so that no commit can come in between. */
  synchronized void join(Notice notice, CompletableFuture<Void> turn) {
    lines.computeIfAbsent(notice, _ -> new LinkedHashSet<>()).add(turn);
    var _ = turn.thenRun(() -> leave(notice, turn));
  }

  private synchronized void leave(Notice notice, CompletableFuture<Void> turn) {
    lines.computeIfPresent(notice, (_, line) -> line.remove(turn) && line.isEmpty() ? null : line);
  }

  void wakeOne(Notice notice) {
    var turn = takeOldest(notice);
    if (turn != null) {
      turn.complete(null);
    }
  }

  private synchronized @Nullable CompletableFuture<Void> takeOldest(Notice notice) {
    var line = lines.get(notice);
    if (line == null) {
      return null;
    }
    var oldest = line.getFirst();
    leave(notice, oldest);
    return oldest;
  }

  @Override
  public void noticed(long revision, Set<Notice> notices) {
    for (var notice : notices) {
      if (Scopes.isDrop(notice)) {
        wakeAll(waited -> waited.scope().equals(notice.scope()));
      } else {
        wakeOne(notice);
      }
    }
  }

  @Override
  public void missed(long revision) {
    wakeAll(_ -> true);
  }

  private void wakeAll(Predicate<Notice> chosen) {
    var turns = new ArrayList<CompletableFuture<Void>>();
    synchronized (this) {
      lines.keySet().stream().filter(chosen).forEach(notice -> turns.addAll(lines.get(notice)));
    }
    turns.forEach(turn -> turn.complete(null));
  }
}
