package dev.skerry.server.http;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.codec.Bytes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.ContinuationWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PingWebSocketFrame;
import io.netty.handler.codec.http.websocketx.PongWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An upgraded connection. It reads only while its protocol wants messages and the client takes the
 * answers, and counts all that it holds. Event loop only, but for {@link #reserve}.
 */
public final class WebSocket extends ChannelInboundHandlerAdapter {
  private static final Logger LOG = LoggerFactory.getLogger(WebSocket.class);
  private static final Duration PING_AFTER = Duration.ofSeconds(30);
  private static final Duration DROP_AFTER_PING = Duration.ofSeconds(90);

  private final Channel channel;
  private final FrameReader reader;
  private final LoopScheduling scheduling;
  private final MemoryBudget.Claim inputClaim;
  private final MemoryBudget.Claim workClaim;
  private final Alarm alarm;
  private final Progress progress = new Progress();
  private final Runnable ping = this::ping;
  private @Nullable SocketProtocol protocol;
  private @Nullable ChannelHandlerContext context;

  /** The frames so far of a text message that came in several. */
  private @Nullable ByteArrayOutputStream unfinished;

  private long lastReadNanos = System.nanoTime();
  private boolean reading;
  private boolean flushIsDue;
  private boolean ending;
  private WebSocketCloseStatus farewell = WebSocketCloseStatus.ENDPOINT_UNAVAILABLE;

  WebSocket(Channel channel, FrameReader reader, MemoryBudget memory, LoopScheduling scheduling) {
    this.channel = channel;
    this.reader = reader;
    this.scheduling = scheduling;
    inputClaim = memory.claimForInput();
    workClaim = memory.claimForRequest();
    alarm = new Alarm(channel.eventLoop());
  }

  void start(SocketProtocol started) {
    protocol = started;
    context = channel.pipeline().context(this);
    alarm.set(PING_AFTER, ping);
    resume();
  }

  public EventLoop loop() {
    return channel.eventLoop();
  }

  /** Any thread. Counts memory that work under way holds; a negative amount gives it back. */
  public boolean reserve(long bytes) {
    return workClaim.grow(bytes);
  }

  /** Whether the client has taken most of what was sent. */
  public boolean isWritable() {
    return channel.isWritable();
  }

  /** Hands the outcome over on the event loop: at once, if it is there already. */
  public <T> void whenDone(
      CompletableFuture<T> outcome, BiConsumer<T, @Nullable Throwable> action) {
    var _ =
        outcome.isDone() ? outcome.whenComplete(action) : outcome.whenCompleteAsync(action, loop());
  }

  /** Sends a message, or ends the socket if there is no memory for it. */
  public void offer(Bytes text) {
    if (reserve(text.length())) {
      send(text);
    } else {
      abort();
    }
  }

  /** Sends a message whose length has been {@link #reserve}d. */
  public void send(Bytes text) {
    var _ = send(text, true, true);
  }

  /** Sends part of a message. No other message may come between its parts. */
  public ChannelFuture send(Bytes text, boolean first, boolean last) {
    var content = Unpooled.wrappedBuffer(text.array(), text.offset(), text.length());
    int length = text.length();
    var written =
        channel.write(
            first
                ? new TextWebSocketFrame(last, 0, content)
                : new ContinuationWebSocketFrame(last, 0, content));
    if (!flushIsDue) {
      flushIsDue = true;
      loop().execute(this::flush);
    }
    return written.addListener(_ -> sent(length));
  }

  /**
   * A buffer of the size wanted or, if memory is short, of the least size. Null if even that is
   * refused.
   */
  public @Nullable Frames frames(int wantedBytes, int leastBytes) {
    int size = reserve(wantedBytes) ? wantedBytes : reserve(leastBytes) ? leastBytes : 0;
    return size == 0 ? null : new Frames(channel.alloc().directBuffer(size, size));
  }

  public void send(Frames frames) {
    int reserved = frames.buffer.capacity();
    channel.writeAndFlush(frames.buffer).addListener(_ -> sent(reserved));
  }

  private void sent(int length) {
    progress.moved(length);
    reserve(-length);
  }

  private void flush() {
    flushIsDue = false;
    channel.flush();
  }

  @Override
  public void channelRead(ChannelHandlerContext ignored, Object message) {
    var received = (ByteBuf) message;
    if (ending) {
      received.release();
      return;
    }
    if (reader.undecodedBytes() == 0 && unfinished == null) {
      progress.restart();
    }
    lastReadNanos = System.nanoTime();
    progress.moved(received.readableBytes());
    alarm.set(PING_AFTER, ping);
    reader.add(channel.alloc(), received);
    resume();
  }

  /** Hands over the messages that the protocol now wants. */
  public void resume() {
    var handler = protocol;
    if (reading || handler == null) {
      return;
    }
    reading = true;
    try {
      for (WebSocketFrame frame;
          mayRead(handler) && (frame = reader.next(requireNonNull(context))) != null; ) {
        try {
          receive(frame, handler);
        } finally {
          frame.release();
        }
      }
      awaitMore(handler);
    } catch (Exception e) {
      exceptionCaught(requireNonNull(context), e);
    } finally {
      reading = false;
    }
  }

  private boolean mayRead(SocketProtocol handler) {
    return !ending && channel.isWritable() && handler.wantsMessage();
  }

  private void awaitMore(SocketProtocol handler) {
    long gathered = unfinished == null ? 0 : unfinished.size();
    if (ending) {
      if (handler.isIdle()) {
        close(farewell);
      }
    } else if (mayRead(handler) && gathered + reader.undecodedBytes() > handler.maxMessageBytes()) {
      refuseTooLarge();
    } else if (!inputClaim.resize(reader.bufferBytes() + 2 * gathered)) {
      close(WebSocketCloseStatus.TRY_AGAIN_LATER);
    } else {
      channel.config().setAutoRead(mayRead(handler) || reader.undecodedBytes() == 0);
    }
  }

  private void receive(WebSocketFrame frame, SocketProtocol handler) throws IOException {
    switch (frame) {
      case PingWebSocketFrame _ -> {
        var _ = channel.writeAndFlush(new PongWebSocketFrame(frame.content().copy()));
      }
      case CloseWebSocketFrame _ -> close(WebSocketCloseStatus.NORMAL_CLOSURE);
      case TextWebSocketFrame _ when frame.isFinalFragment() ->
          deliver(ByteBufUtil.getBytes(frame.content()), handler);
      case TextWebSocketFrame _ -> gather(new ByteArrayOutputStream(), frame, handler);
      case ContinuationWebSocketFrame _ when unfinished != null ->
          gather(unfinished, frame, handler);
      default -> {} // A pong, or part of a binary message.
    }
  }

  private void gather(ByteArrayOutputStream message, WebSocketFrame frame, SocketProtocol handler)
      throws IOException {
    frame.content().readBytes(message, frame.content().readableBytes());
    unfinished = frame.isFinalFragment() ? null : message;
    if (frame.isFinalFragment()) {
      deliver(message.toByteArray(), handler);
    }
  }

  private void deliver(byte[] text, SocketProtocol handler) {
    scheduling.countRequest();
    if (text.length > handler.maxMessageBytes()) {
      refuseTooLarge();
    } else {
      inputClaim.resize(reader.bufferBytes());
      handler.message(text, lastReadNanos);
    }
  }

  private void refuseTooLarge() {
    LOG.warn("Closing a socket that sent a message over its size limit");
    close(WebSocketCloseStatus.MESSAGE_TOO_BIG);
  }

  private void ping() {
    var _ = channel.writeAndFlush(new PingWebSocketFrame());
    alarm.set(DROP_AFTER_PING, this::drop);
  }

  public void drop() {
    var _ = channel.close();
  }

  /** For when an answer cannot be completed. */
  public void abort() {
    close(WebSocketCloseStatus.INTERNAL_SERVER_ERROR);
  }

  private void close(WebSocketCloseStatus status) {
    ending = true;
    reader.discard();
    unfinished = null;
    if (channel.isActive()) {
      alarm.set(Duration.ofSeconds(5), this::drop);
      channel
          .writeAndFlush(new CloseWebSocketFrame(status))
          .addListener(ChannelFutureListener.CLOSE);
    }
  }

  /** Answers the messages in hand, and takes no other. */
  void stop() {
    ending = true;
    requireNonNull(protocol).ending();
    resume();
  }

  /** Like a stop, for a client that has no right to go on. */
  public void dismiss() {
    farewell = WebSocketCloseStatus.POLICY_VIOLATION;
    stop();
  }

  public boolean isOpen() {
    return channel.isActive();
  }

  public boolean isEnding() {
    return ending;
  }

  void shedIfStalled() {
    boolean waitsForClient =
        !channel.isWritable()
            || (protocol != null
                && mayRead(protocol)
                && inputClaim.bytes() > MemoryBudget.TINY_BYTES);
    if (!waitsForClient) {
      progress.restart();
    } else if (progress.hasStalled()) {
      drop();
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext ignored) {
    if (channel.isWritable()) {
      alarm.set(PING_AFTER, ping);
      requireNonNull(protocol).writable();
      resume();
    } else {
      progress.restart();
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext ignored) {
    ending = true;
    alarm.dispose();
    reader.discard();
    unfinished = null;
    inputClaim.close();
    workClaim.close();
    requireNonNull(protocol).closed();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
    if (cause instanceof DecoderException) {
      LOG.warn("Closing a socket that sent a bad frame: {}", cause.getMessage());
    } else if (!(cause instanceof IOException)) {
      LOG.error("Closing a socket after an unexpected error", cause);
    }
    ending = true;
    drop();
  }
}
