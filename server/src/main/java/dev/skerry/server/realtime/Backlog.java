package dev.skerry.server.realtime;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.http.MemoryBudget;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds the messages that wait for all sockets together. One that several share counts once. */
final class Backlog {
  private static final long MAX_BYTES = 128 << 20;
  private static final int MESSAGE_BYTES = 96;

  private final AtomicLong bytes = new AtomicLong();

  /** A JSON object, encoded once. Its maker and each outbox that holds it release it. */
  final class Message implements AutoCloseable {
    /** Without the opening brace, which each feed supplies with its name. */
    final Bytes tail;

    /** Whether a slow socket may miss it. */
    final boolean ephemeral;

    private final AtomicInteger holders = new AtomicInteger(1);

    private Message(JsonText text, boolean ephemeral) {
      tail = text.bytes().slice(1, text.length());
      this.ephemeral = ephemeral;
      count(cost());
    }

    int cost() {
      return tail.array().length + MESSAGE_BYTES;
    }

    void retain() {
      holders.incrementAndGet();
    }

    @Override
    public void close() {
      if (holders.decrementAndGet() == 0) {
        count(-cost());
      }
    }
  }

  Message reliable(JsonText text) {
    return new Message(text, false);
  }

  Message ephemeral(JsonText text) {
    return new Message(text, true);
  }

  void count(long change) {
    bytes.addAndGet(change);
  }

  long bytes() {
    return bytes.get();
  }

  /** From here on, a socket that is not reading gets no more patience. */
  boolean isTight() {
    return bytes.get() > MAX_BYTES / 2;
  }

  /** Whether a snapshot or a channel message may be made. The rest is kept for changes. */
  boolean hasRoom() {
    return bytes.get() <= MAX_BYTES / 4 * 3;
  }

  void requireRoom() {
    if (!hasRoom()) {
      throw MemoryBudget.exhausted();
    }
  }

  void requireRoomForChanges() {
    if (bytes.get() > MAX_BYTES) {
      throw MemoryBudget.exhausted();
    }
  }
}
