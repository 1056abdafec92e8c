package dev.skerry.server.http;

/** What a door runs on a WebSocket. Every call is on the socket's event loop. */
public interface SocketProtocol {
  /** Asked before each message. Call {@link WebSocket#resume} when the answer may have changed. */
  boolean wantsMessage();

  /** How large the next message may be. */
  int maxMessageBytes();

  void message(byte[] text, long receivedNanos);

  /** Whether every message that was handed over has been answered. */
  boolean isIdle();

  /** No more messages will be handed over, so none should wait any longer. */
  default void ending() {}

  /** The client has taken most of what was sent. */
  default void writable() {}

  void closed();
}
