package dev.skerry.client;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A live query or a channel. It is renewed on every new connection until it ends. */
public abstract sealed class Subscription implements AutoCloseable permits LiveQuery, Channel {
  final RealtimeSocket socket;
  final String name;
  final String request;
  final Mailbox mailbox = new Mailbox();
  final CompletableFuture<Void> started = new CompletableFuture<>();
  final CompletableFuture<Void> outcome = new CompletableFuture<>();

  /** How often in a row the server has refused to renew it. Loop thread only. */
  int refusals;

  Subscription(RealtimeSocket socket, ObjectNode request) {
    this.socket = socket;
    name = socket.newName();
    this.request = Json.message(request.put("subscription", name));
  }

  /** Completes when this is closed, or exceptionally when the server ends it. */
  public CompletableFuture<Void> ended() {
    return Threads.handOver(outcome, Function.identity());
  }

  /** A call of the listener that is under way may still finish. */
  @Override
  public void close() {
    outcome.complete(null);
    stop(SkerryException.closed());
  }

  /** Any thread. */
  void stop(SkerryException cause) {
    started.completeExceptionally(cause);
    outcome.completeExceptionally(cause);
    mailbox.clear();
    Threads.onLoop(
        () -> {
          socket.remove(this);
          interrupted(cause);
        });
  }

  /** Takes one of its frames, on the loop. */
  abstract void receive(JsonNode frame);

  /** Hears, on the loop, that frames will be missed. */
  void interrupted(SkerryException cause) {}
}
