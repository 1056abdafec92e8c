package dev.skerry.server.realtime;

import dev.skerry.engine.Failure;

/** One socket's interest in a live query. It is called on the live queries' thread. */
interface Subscriber {
  void started(Backlog.Message snapshot);

  void changed(Backlog.Message changes);

  /** Before or after the start. Nothing follows it. */
  void failed(Failure reason);
}
