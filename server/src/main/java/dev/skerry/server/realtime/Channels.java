package dev.skerry.server.realtime;

import dev.skerry.engine.common.Scopes;
import java.util.HashMap;
import java.util.Map;

/** Who listens to which topics, and who is present on them, in each scope. Any thread may call. */
final class Channels {
  private final Map<Scopes.Name, Lounge> lounges = new HashMap<>();
  private final Backlog backlog;

  Channels(Backlog backlog) {
    this.backlog = backlog;
  }

  /** Each call must lead to one of {@link #leave}. */
  synchronized Lounge enter(Scopes.Name scope) {
    var lounge = lounges.computeIfAbsent(scope, _ -> new Lounge(scope, backlog));
    lounge.sockets++;
    return lounge;
  }

  synchronized void leave(Lounge lounge) {
    if (--lounge.sockets == 0) {
      lounges.remove(lounge.scope);
    }
  }
}
