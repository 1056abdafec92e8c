package dev.skerry.client;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Hears a topic, or all that match a pattern. A message arrives at most once. */
public final class Channel extends Subscription {
  private static final int MAX_BACKLOG = 4096;

  /** Its calls come one at a time and in order, and may block. */
  public interface Listener {
    void onMessage(Message message);

    /** The members of a topic have changed. */
    default void onPresence(String topic, List<Member> members) {}

    /** Messages were lost: {@code dropped} to slowness, or with 0 any number to a reconnect. */
    default void onGap(long dropped) {}
  }

  /** A socket that is present. {@code subject} is the holder named in its capability. */
  public record Member(String sessionId, String subject, JsonNode state) {}

  private final Listener listener;
  private final Map<String, List<Member>> rosters = new ConcurrentHashMap<>();
  private final Map<String, CompletableFuture<JsonNode>> requests = new ConcurrentHashMap<>();
  private final AtomicLong dropped = new AtomicLong();
  private boolean rejoining; // Loop thread only.

  Channel(RealtimeSocket socket, String pattern, Listener listener) {
    super(socket, Json.object("type", "channel", "topic", pattern));
    this.listener = listener;
  }

  public List<Member> members(String topic) {
    return rosters.getOrDefault(topic, List.of());
  }

  /**
   * Asks the listeners of a topic that this channel hears, and gives the first reply. It fails with
   * {@code timeout} if none comes, and at once if the connection is lost.
   */
  public <T> CompletableFuture<T> request(
      String topic, @Nullable Object payload, Class<T> replyType, Duration timeout) {
    var id = UUID.randomUUID().toString();
    var message =
        Json.object("type", "request", "topic", topic, "payload", payload, "correlation_id", id);
    var reply = new CompletableFuture<JsonNode>();
    requests.put(id, reply);
    var alarm =
        Threads.alarm(
            timeout,
            () ->
                reply.completeExceptionally(
                    new SkerryException("timeout", "no reply came on " + topic, true, null)));
    var unusedSend =
        socket
            .tell(message)
            .whenComplete(
                (sent, failure) -> {
                  if (failure != null) {
                    reply.completeExceptionally(SkerryException.from(failure));
                  }
                });
    var tidied =
        reply.whenComplete(
            (answer, failure) -> {
              requests.remove(id);
              alarm.cancel(false);
            });
    return Threads.handOver(tidied, answer -> read(answer, replyType));
  }

  private static <T> T read(JsonNode reply, Class<T> type) {
    try {
      return Json.value(reply, type);
    } catch (JacksonException e) {
      throw new SkerryException("unreadable_result", String.valueOf(e.getMessage()), true, e);
    }
  }

  @Override
  void receive(JsonNode frame) {
    var topic = frame.path("topic").asString("");
    var correlation = frame.path("correlation_id");
    var ownRequest = correlation.isString() ? requests.get(correlation.asString()) : null;
    switch (frame.path("type").asString()) {
      case "joined" -> joined();
      case "publish", "request" -> {
        if (ownRequest == null) {
          deliver(() -> listener.onMessage(new Message(socket, frame)));
        }
      }
      case "reply" -> {
        if (ownRequest != null) {
          ownRequest.complete(frame.path("payload"));
        }
      }
      case "presence" -> setRoster(topic, Json.list(frame.path("members"), Json.as(Member.class)));
      case "presence_leave" -> {
        var gone = frame.path("session_id").asString();
        setRoster(
            topic,
            members(topic).stream().filter(member -> !member.sessionId().equals(gone)).toList());
      }
      case "gap" -> noteDropped(frame.path("dropped").asLong());
      default -> {}
    }
  }

  @Override
  void interrupted(SkerryException cause) {
    rejoining = started.isDone();
    requests.values().forEach(reply -> reply.completeExceptionally(cause.withOutcomeUnknown(true)));
  }

  private void joined() {
    started.complete(null);
    // The rosters that still have members follow.
    rosters.keySet().forEach(topic -> setRoster(topic, List.of()));
    if (rejoining) {
      rejoining = false;
      deliver(() -> listener.onGap(0));
    }
  }

  private void setRoster(String topic, List<Member> members) {
    if (!members.equals(members(topic))) {
      rosters.compute(topic, (unused, before) -> members.isEmpty() ? null : members);
      deliver(() -> listener.onPresence(topic, members));
    }
  }

  private void deliver(Runnable call) {
    if (mailbox.backlog() < MAX_BACKLOG) {
      mailbox.post(call);
    } else {
      noteDropped(1);
    }
  }

  private void noteDropped(long messages) {
    if (messages > 0 && dropped.getAndAdd(messages) == 0) {
      mailbox.post(() -> listener.onGap(dropped.getAndSet(0)));
    }
  }
}
