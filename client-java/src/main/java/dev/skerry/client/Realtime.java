package dev.skerry.client;

import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A socket for live queries and channels, up to 100 of each. It is thread-safe. It renews its
 * capability and reconnects until it is closed, or a new capability is refused.
 */
public final class Realtime implements AutoCloseable {
  private final RealtimeSocket socket;
  private final Set<Realtime> open;

  private Realtime(RealtimeSocket socket, Set<Realtime> open) {
    this.socket = socket;
    this.open = open;
  }

  /**
   * Blocks until the server has accepted a capability. {@code open} lists it until it is closed.
   */
  static Realtime open(Endpoint endpoint, Supplier<Token> capabilities, Set<Realtime> open) {
    var realtime = new Realtime(new RealtimeSocket(endpoint, capabilities), open);
    open.add(realtime);
    Threads.onLoop(realtime.socket::open);
    awaitOrClose(realtime.socket.firstOpened, realtime::close);
    return realtime;
  }

  /**
   * Follows a query, and returns once its result is known. A query with an order needs a limit. The
   * listener's calls come one at a time, and may block.
   */
  public <T> LiveQuery<T> watch(
      String collection, Class<T> type, Query query, Consumer<LiveQuery.Update<T>> listener) {
    return start(
        new LiveQuery<>(socket, query.toJson().put("collection", collection), type, listener));
  }

  /** Returns once it hears the topic or pattern, which the capability must name exactly. */
  public Channel join(String pattern, Channel.Listener listener) {
    return start(new Channel(socket, pattern, listener));
  }

  /** Completes when the server has relayed the message. It is never sent twice. */
  public CompletableFuture<Void> publish(String topic, @Nullable Object payload) {
    return socket.tell(Json.object("type", "publish", "topic", topic, "payload", payload));
  }

  /**
   * Lists this socket among the members of one topic until it closes. If that fails with {@code
   * unavailable}, the next connection makes up for it.
   */
  public CompletableFuture<Void> setPresence(String topic, @Nullable Object state) {
    return socket.tell(Json.object("type", "presence", "topic", topic, "state", state));
  }

  @Override
  public void close() {
    open.remove(this);
    Threads.onLoop(() -> socket.close(SkerryException.closed()));
  }

  private <S extends Subscription> S start(S subscription) {
    Threads.onLoop(() -> socket.add(subscription));
    awaitOrClose(subscription.started, subscription::close);
    return subscription;
  }

  private static void awaitOrClose(CompletableFuture<Void> start, Runnable close) {
    try {
      Threads.await(start);
    } catch (SkerryException e) {
      close.run();
      throw e;
    }
  }
}
