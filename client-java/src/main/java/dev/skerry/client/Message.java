package dev.skerry.client;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Something published on a channel, or a request. */
public final class Message {
  private final RealtimeSocket socket;
  private final JsonNode frame;

  Message(RealtimeSocket socket, JsonNode frame) {
    this.socket = socket;
    this.frame = frame;
  }

  public String topic() {
    return frame.path("topic").asString();
  }

  /** The holder named in the sender's capability. */
  public String sender() {
    return frame.path("sender").asString();
  }

  public <T> T payload(Class<T> type) {
    return Json.value(frame.path("payload"), type);
  }

  public boolean isRequest() {
    return frame.path("type").asString().equals("request");
  }

  /** Answers a request. Everyone who listens to the topic can see the answer. */
  public CompletableFuture<Void> reply(@Nullable Object payload) {
    if (!isRequest()) {
      throw new IllegalStateException("only a request can be answered");
    }
    return socket.tell(
        Json.object(
            "type",
            "reply",
            "topic",
            topic(),
            "payload",
            payload,
            "correlation_id",
            frame.get("correlation_id")));
  }
}
