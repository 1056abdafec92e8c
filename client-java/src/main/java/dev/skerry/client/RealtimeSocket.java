package dev.skerry.client;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Keeps a connection to {@code /v1/ws} open and its capability fresh, and restores subscriptions
 * and presence after either has been replaced. Loop thread only, unless a method says otherwise.
 */
final class RealtimeSocket implements Link.Listener {
  private static final String PING = "{\"type\":\"ping\"}";
  private static final int MAX_UNCONFIRMED = 16_384;
  private static final int MAX_REFUSALS = 3;
  private static final long SOONEST_REFRESH_MILLIS = 250;

  final CompletableFuture<Void> firstOpened = new CompletableFuture<>();

  private final Endpoint endpoint;
  private final Supplier<Token> capabilities;
  private final Link link;
  private final long createdNanos = System.nanoTime();
  private final AtomicLong lastName = new AtomicLong();
  private final Map<String, Subscription> subscriptions = new LinkedHashMap<>();

  /** A ping follows each message that has no answer. An error before its pong is that message's. */
  private final Queue<CompletableFuture<Void>> unconfirmed = new ArrayDeque<>();

  /** Sent, and not yet confirmed. A refresh that follows them undoes them. */
  private final Queue<String> unconfirmedPresence = new ArrayDeque<>();

  private volatile long expiresAtMillis;
  private int connectionsLost;
  private @Nullable String presence;
  private @Nullable Future<?> refresh;
  private @Nullable SkerryException end;

  RealtimeSocket(Endpoint endpoint, Supplier<Token> capabilities) {
    this.endpoint = endpoint;
    this.capabilities = capabilities;
    link = new Link(endpoint, "/v1/ws", this::nextToken, this);
  }

  void open() {
    link.open();
  }

  /** Any thread. */
  String newName() {
    return String.valueOf(lastName.incrementAndGet());
  }

  void add(Subscription subscription) {
    if (end != null) {
      subscription.stop(end);
      return;
    }
    subscriptions.put(subscription.name, subscription);
    link.send(subscription.request);
    Threads.after(
        endpoint.retryFor().plus(Endpoint.TIMEOUT),
        () -> {
          if (!subscription.started.isDone()) {
            subscription.stop(new SkerryException("timeout", "the subscription was not answered"));
          }
        });
  }

  void remove(Subscription subscription) {
    if (subscriptions.remove(subscription.name) != null) {
      link.send(
          Json.message(Json.object("type", "unsubscribe", "subscription", subscription.name)));
    }
  }

  /** Sends a message once, and completes when the server has taken it. Any thread. */
  CompletableFuture<Void> tell(ObjectNode message) {
    var taken = new CompletableFuture<Void>();
    try {
      var text = Json.message(message);
      boolean isPresence = message.path("type").asString().equals("presence");
      Threads.onLoop(
          () -> {
            if (isPresence) {
              keepPresence(text, taken);
            }
            sendConfirmed(text, taken);
          });
    } catch (SkerryException e) {
      taken.completeExceptionally(e);
    }
    return Threads.handOver(taken, Function.identity());
  }

  /** An entry that the server refuses must not replace the one to restore. */
  private void keepPresence(String text, CompletableFuture<Void> taken) {
    unconfirmedPresence.add(text);
    var unused =
        taken.whenComplete(
            (done, failure) -> {
              unconfirmedPresence.remove(text);
              if (failure == null || SkerryException.from(failure).is("unavailable")) {
                presence = text;
              }
            });
  }

  private void sendConfirmed(String text, CompletableFuture<Void> taken) {
    if (!link.isOpen()) {
      taken.completeExceptionally(
          end != null ? end : new SkerryException("unavailable", "the connection is down"));
    } else if (unconfirmed.size() >= MAX_UNCONFIRMED) {
      taken.completeExceptionally(
          new SkerryException("overloaded", "too many messages are unconfirmed"));
    } else {
      unconfirmed.add(taken);
      link.send(text);
      link.send(PING);
    }
  }

  void close(SkerryException cause) {
    end = cause;
    link.close();
    interrupt(cause);
    firstOpened.completeExceptionally(cause);
    for (var subscription : subscriptions.values()) {
      if (cause.is("closed")) {
        subscription.close();
      } else {
        subscription.stop(cause);
      }
    }
  }

  @Override
  public void opened() {
    firstOpened.complete(null);
    restore();
  }

  @Override
  public void received(JsonNode frame) {
    if (frame.has("subscription")) {
      var subscription = subscriptions.get(frame.path("subscription").asString());
      if (subscription != null && frame.has("error")) {
        refused(subscription, SkerryException.in(frame));
      } else if (subscription != null && !subscription.outcome.isDone()) {
        subscription.refusals = 0;
        subscription.receive(frame);
      }
    } else if (frame.has("error")) {
      var error = SkerryException.in(frame);
      if (error.is("unauthorized") || frame.has("resnapshot_required")) {
        link.drop(error);
      } else if (!unconfirmed.isEmpty()) {
        unconfirmed.element().completeExceptionally(error);
      }
    } else if (frame.path("type").asString().equals("pong")) {
      unconfirmed.remove().complete(null);
    }
  }

  /** A busy server and a result that has grown too large give the same code, so ask a few times. */
  private void refused(Subscription subscription, SkerryException error) {
    if (!error.isTransient()
        || !subscription.started.isDone()
        || subscription.refusals == MAX_REFUSALS) {
      subscription.stop(error);
      return;
    }
    Threads.after(
        Threads.backoff(++subscription.refusals),
        () -> {
          if (!subscription.outcome.isDone()) {
            link.send(subscription.request);
          }
        });
  }

  @Override
  public void lost(SkerryException cause, boolean refused) {
    if (refused || (!firstOpened.isDone() && endpoint.isOverdue(createdNanos))) {
      close(cause);
    } else {
      interrupt(cause);
      link.open();
    }
  }

  private void interrupt(SkerryException cause) {
    if (refresh != null) {
      refresh.cancel(false);
    }
    connectionsLost++;
    unconfirmed.forEach(message -> message.completeExceptionally(cause.withOutcomeUnknown(true)));
    unconfirmed.clear();
    subscriptions.values().forEach(subscription -> subscription.interrupted(cause));
  }

  private void restore() {
    subscriptions.values().forEach(subscription -> link.send(subscription.request));
    if (presence != null) {
      sendConfirmed(presence, new CompletableFuture<>());
    }
    unconfirmedPresence.forEach(text -> sendConfirmed(text, new CompletableFuture<>()));
    scheduleRefresh();
  }

  private void scheduleRefresh() {
    long left = expiresAtMillis - System.currentTimeMillis();
    refresh =
        Threads.alarm(
            Duration.ofMillis(Math.max(SOONEST_REFRESH_MILLIS, left - left / 3)), this::refresh);
  }

  private void refresh() {
    int begun = connectionsLost;
    var unused =
        CompletableFuture.supplyAsync(
                () -> Json.message(Json.object("type", "refresh", "token", nextToken())),
                Threads.POOL)
            .whenCompleteAsync(
                (message, failure) -> {
                  if (begun != connectionsLost) {
                    return;
                  }
                  if (failure == null) {
                    // The server takes messages in order, so not waiting for its answer keeps the
                    // gap short.
                    link.send(message);
                    restore();
                  } else {
                    Threads.LOG.log(
                        System.Logger.Level.WARNING, "could not renew a capability", failure);
                    scheduleRefresh();
                  }
                },
                Threads::onLoop);
  }

  /** Runs on the pool. */
  private String nextToken() {
    var capability = capabilities.get();
    expiresAtMillis = capability.expiresAtMs();
    return capability.token();
  }
}
