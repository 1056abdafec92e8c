package dev.skerry.server.realtime;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.JsonBuilder;
import org.jspecify.annotations.Nullable;

/** One source of a socket's messages: a subscription, or the socket's own answers. */
final class Feed {
  private static final Bytes UNNAMED = Bytes.utf8("{");

  final Outbox outbox;

  /** What each of its messages begins with. */
  final Bytes head;

  // Guarded by the outbox.
  boolean ended;
  long dropped;

  Feed(Outbox outbox, @Nullable Bytes name) {
    this.outbox = outbox;
    head =
        name == null
            ? UNNAMED
            : JsonBuilder.object().put("subscription", name).written().concat(Bytes.utf8(","));
  }

  /** Any thread. */
  void send(Backlog.Message message) {
    outbox.add(this, message, Runnable::run);
  }
}
