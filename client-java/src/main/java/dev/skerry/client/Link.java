package dev.skerry.client;

import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** An authenticated WebSocket that can be opened again once it is lost. Loop thread only. */
final class Link {
  private static final Duration PING_EVERY = Duration.ofSeconds(10);
  private static final int MAX_UNANSWERED_PINGS = 3;
  private static final int READ_AHEAD = 128;

  interface Listener {
    void opened();

    void received(JsonNode frame);

    /** {@code refused}: the token was turned down or is not to be had, so retrying is no use. */
    void lost(SkerryException cause, boolean refused);
  }

  private final Endpoint endpoint;
  private final String path;
  private final Supplier<String> token;
  private final Listener listener;
  private @Nullable Attempt current;
  private int failures;

  Link(Endpoint endpoint, String path, Supplier<String> token, Listener listener) {
    this.endpoint = endpoint;
    this.path = path;
    this.token = token;
    this.listener = listener;
  }

  boolean isOpen() {
    return current != null && current.authenticated;
  }

  /** Starts to connect, unless that has been done. It waits longer after each failure. */
  void open() {
    if (current == null) {
      var attempt = new Attempt();
      current = attempt;
      attempt.alarm =
          Threads.alarm(
              failures == 0 ? Duration.ZERO : Threads.backoff(failures - 1), attempt::connect);
    }
  }

  /** Does nothing unless the link is open. */
  void send(String text) {
    if (current != null && current.authenticated) {
      current.send(text);
    }
  }

  void drop(SkerryException cause) {
    if (current != null) {
      current.fail(cause);
    }
  }

  void close() {
    if (current != null) {
      current.abandon();
    }
  }

  /** One connection. Whatever it reports after it has been replaced is ignored. */
  private final class Attempt implements WebSocket.Listener {
    private final CompletableFuture<WebSocket> connected = new CompletableFuture<>();

    /** The JDK takes one message at a time, so each is chained to the one before. */
    private CompletableFuture<WebSocket> lastSend = connected;

    private StringBuilder partial = new StringBuilder(); // Belongs to the JDK's reading thread.
    private @Nullable Future<?> alarm;
    private boolean authenticated;
    private volatile boolean heard;
    private int unansweredPings;

    void connect() {
      reportFailureOf(
          CompletableFuture.supplyAsync(
                  () -> Json.message(Json.object("type", "auth", "token", token.get())),
                  Threads.POOL)
              .thenCompose(
                  auth ->
                      endpoint
                          .openSocket(path, this)
                          .thenAccept(
                              socket -> {
                                connected.complete(socket);
                                ifCurrent(() -> send(auth));
                              })));
      alarm = Threads.alarm(PING_EVERY, this::checkAlive);
    }

    private void checkAlive() {
      unansweredPings = heard ? 0 : unansweredPings;
      heard = false;
      if (unansweredPings++ == MAX_UNANSWERED_PINGS) {
        fail(new SkerryException("unavailable", "the server has gone silent"));
        return;
      }
      if (authenticated) {
        lastSend = lastSend.thenCompose(socket -> socket.sendPing(ByteBuffer.allocate(0)));
      }
      alarm = Threads.alarm(PING_EVERY, this::checkAlive);
    }

    void send(String text) {
      lastSend = lastSend.thenCompose(socket -> socket.sendText(text, true));
      reportFailureOf(lastSend);
    }

    private void receive(JsonNode frame) {
      if (authenticated) {
        listener.received(frame);
      } else if (frame.has("error")) {
        fail(SkerryException.in(frame));
      } else {
        authenticated = true;
        failures = 0;
        listener.opened();
      }
    }

    void fail(SkerryException cause) {
      abandon();
      failures++;
      listener.lost(cause, !authenticated && !cause.isTransient());
    }

    void abandon() {
      current = null;
      if (alarm != null) {
        alarm.cancel(false);
      }
      var unused = connected.thenAccept(WebSocket::abort);
    }

    private void reportFailureOf(CompletableFuture<?> step) {
      var unused =
          step.whenComplete(
              (result, failure) -> {
                if (failure != null) {
                  report(failure);
                }
              });
    }

    private void report(Throwable failure) {
      ifCurrent(() -> fail(SkerryException.from(failure)));
    }

    private void ifCurrent(Runnable task) {
      Threads.onLoop(
          () -> {
            if (equals(current)) {
              task.run();
            }
          });
    }

    @Override
    public void onOpen(WebSocket socket) {
      socket.request(READ_AHEAD);
    }

    @Override
    public @Nullable CompletionStage<?> onText(WebSocket socket, CharSequence text, boolean last) {
      heard = true;
      partial.append(text);
      if (last) {
        var frame = Json.parse(partial.toString());
        partial = new StringBuilder();
        ifCurrent(
            () -> {
              socket.request(1);
              receive(frame);
            });
      } else {
        socket.request(1);
      }
      return null;
    }

    @Override
    public @Nullable CompletionStage<?> onPong(WebSocket socket, ByteBuffer message) {
      heard = true;
      socket.request(1);
      return null;
    }

    @Override
    public @Nullable CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
      report(new SkerryException("unavailable", "the server closed the connection"));
      return null;
    }

    @Override
    public void onError(WebSocket socket, Throwable error) {
      report(error);
    }
  }
}
