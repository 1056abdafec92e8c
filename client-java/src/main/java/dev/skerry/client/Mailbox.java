package dev.skerry.client;

import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Calls one listener on the pool, one call at a time and in order. */
final class Mailbox {
  private final Queue<Runnable> calls = new ArrayDeque<>();
  private boolean draining;

  /** Does not count the call that is under way. */
  synchronized int backlog() {
    return calls.size();
  }

  synchronized void post(Runnable call) {
    calls.add(call);
    if (!draining) {
      draining = true;
      Threads.POOL.execute(this::drain);
    }
  }

  synchronized void clear() {
    calls.clear();
  }

  private void drain() {
    for (var call = take(); call != null; call = take()) {
      Threads.runLogged(call);
    }
  }

  private synchronized @Nullable Runnable take() {
    draining = !calls.isEmpty();
    return calls.poll();
  }
}
