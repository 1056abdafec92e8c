package dev.skerry.server.http;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Failure;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelProgressiveFuture;
import io.netty.channel.ChannelProgressiveFutureListener;
import io.netty.channel.ChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.time.Duration;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a connection through its requests, one at a time: the next is not decoded until the answer
 * to the last has left. Every wait for the client has a deadline. Event loop only, but for {@link
 * #send}.
 */
final class Connection extends ChannelInboundHandlerAdapter {
  private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

  /** The decoder keeps a buffer as long as the longest line, so a larger head ends keep-alive. */
  private static final int ORDINARY_HEAD_BYTES = 8 << 10;

  private static final int COPIES_OF_A_HEAD = 4;
  private static final int LARGE_ANSWER_BYTES = 64 << 10;

  private enum Phase {
    IDLE,
    HEAD,
    BODY,
    WORKING,
    SENDING,
    /** Answered for the last time. Closing on unread input could reset the answer away. */
    LINGERING,
    CLOSED
  }

  private final Channel channel;
  private final Router router;
  private final LoopScheduling scheduling;
  private final RequestReader reader = new RequestReader();
  private final MemoryBudget.Claim inputClaim;
  private final Alarm alarm;
  private final Progress progress = new Progress();
  private final Runnable close = this::close;
  private @Nullable ChannelHandlerContext context;
  private Phase phase = Phase.IDLE;
  private @Nullable Exchange exchange;
  private @Nullable Body body;
  private @Nullable WebSocket socket;
  private boolean bodyUnread;
  private boolean lastRequest;
  private boolean inputEnded;
  private boolean stopping;
  private boolean workIsIdling;
  private boolean advancing;

  Connection(Channel channel, Router router, LoopScheduling scheduling) {
    this.scheduling = scheduling;
    this.channel = channel;
    this.router = router;
    inputClaim = router.memory().claimForInput();
    alarm = new Alarm(channel.eventLoop());
  }

  EventLoop loop() {
    return channel.eventLoop();
  }

  @Override
  public void handlerAdded(ChannelHandlerContext added) {
    context = added;
    alarm.set(router.limits().head(), close);
  }

  @Override
  public void channelRead(ChannelHandlerContext ignored, Object message) {
    var received = (ByteBuf) message;
    if (phase == Phase.LINGERING || phase == Phase.CLOSED) {
      received.release();
      return;
    }
    progress.moved(received.readableBytes());
    reader.add(channel.alloc(), received);
    advance();
  }

  /** Handles as much of the input as the phase allows. */
  private void advance() {
    if (advancing) {
      return;
    }
    advancing = true;
    try {
      readRequests();
      if (socket == null) {
        awaitMore();
      }
    } catch (Exception e) {
      exceptionCaught(requireNonNull(context), e);
    } finally {
      advancing = false;
    }
  }

  private void readRequests() throws Exception {
    try {
      for (HttpObject next;
          awaitsInput() && (next = reader.next(requireNonNull(context))) != null; ) {
        if (next instanceof HttpRequest head) {
          begin(head);
        } else {
          receive((HttpContent) next);
        }
      }
    } catch (DecoderException fault) {
      refuseHead(fault);
    }
  }

  private boolean awaitsInput() {
    return phase == Phase.IDLE || phase == Phase.HEAD || phase == Phase.BODY;
  }

  private void awaitMore() {
    if (phase == Phase.IDLE && reader.hasInput()) {
      await(Phase.HEAD, router.limits().head(), close);
    }
    long keptOfHead = hasLargeHead() ? (long) COPIES_OF_A_HEAD * reader.lastHeadBytes() : 0;
    boolean affordable = inputClaim.resize(reader.bufferBytes() + keptOfHead);
    if (awaitsInput() && inputEnded) {
      close();
    } else if (!affordable && phase == Phase.HEAD) {
      refuseAndClose(router.defaultDoor().refusal(MemoryBudget.exhausted()));
    } else if (!affordable && keptOfHead > 0 && (phase == Phase.BODY || phase == Phase.LINGERING)) {
      close();
    } else if (!affordable) {
      // The request in hand is still answered, and those pipelined behind it were never begun.
      lastRequest = true;
      reader.discard();
    }
    boolean mayRead =
        awaitsInput() || phase == Phase.LINGERING || !(reader.hasInput() || lastRequest);
    channel.config().setAutoRead(mayRead);
  }

  private boolean hasLargeHead() {
    return reader.lastHeadBytes() > ORDINARY_HEAD_BYTES;
  }

  /** Enters a phase that only the client can end. */
  private void await(Phase next, Duration limit, Runnable onExpiry) {
    phase = next;
    alarm.set(limit, onExpiry);
    progress.restart();
  }

  private void begin(HttpRequest head) {
    if (head.decoderResult().isFailure()) {
      throw new DecoderException();
    }
    var begun = new Exchange(this, head, router);
    exchange = begun;
    scheduling.countRequest();
    startWork();
    lastRequest = hasLargeHead() || !HttpUtil.isKeepAlive(head);
    bodyUnread = begun.hasBody();
    begun.attempt(() -> begun.door().handle(begun));
  }

  private void refuseHead(DecoderException fault) {
    var door = router.defaultDoor();
    refuseAndClose(
        fault instanceof TooLongFrameException
            ? door.refusal(
                HttpResponseStatus.REQUEST_HEADER_FIELDS_TOO_LARGE,
                "the request line and headers may be %d bytes, in %d lines"
                    .formatted(RequestReader.MAX_HEAD_BYTES, RequestReader.MAX_HEAD_LINES))
            : door.refusal(
                HttpResponseStatus.BAD_REQUEST, "the request line or a header is not valid HTTP"));
  }

  void readBody(Body expected, boolean clientAwaitsLeave) {
    body = expected;
    await(Phase.BODY, router.limits().body(), this::refuseSlowBody);
    if (clientAwaitsLeave) {
      var _ = channel.writeAndFlush(Responses.empty(HttpResponseStatus.CONTINUE));
    }
  }

  void upgrade(
      HttpHeaders request, int maxFrameBytes, Function<WebSocket, SocketProtocol> protocol) {
    var upgraded =
        new WebSocket(
            channel,
            new FrameReader(maxFrameBytes, reader.handOver()),
            router.memory(),
            scheduling);
    socket = upgraded;
    endExchange();
    release();
    Upgrade.complete(channel, request, this, upgraded);
    upgraded.start(protocol.apply(upgraded));
  }

  private void refuseSlowBody() {
    var slow = requireNonNull(exchange);
    slow.respond(
        slow.door().refusal(HttpResponseStatus.REQUEST_TIMEOUT, "the body came too slowly"));
  }

  /** Outside a body, the only piece is the empty one that ends a request with none. */
  private void receive(HttpContent piece) {
    var filling = body;
    if (filling != null) {
      requireNonNull(exchange)
          .attempt(
              () -> {
                if (piece.decoderResult().isFailure()) {
                  throw new Failure(Failure.Code.MALFORMED, "the chunked body is not valid HTTP");
                }
                filling.add(piece.content());
                if (piece instanceof LastHttpContent) {
                  body = null;
                  bodyUnread = false;
                  startWork();
                  filling.consumer.accept(filling.finish());
                }
              });
    }
    piece.release();
  }

  private void startWork() {
    phase = Phase.WORKING;
    workIsIdling = false;
    alarm.clear();
  }

  void limitWork(Exchange working, Duration time, Runnable action, boolean idling) {
    if (working != exchange || phase != Phase.WORKING) {
      return;
    }
    workIsIdling = idling;
    alarm.set(time, action);
    if (stopping || inputEnded) {
      endIdling();
    }
  }

  private void endIdling() {
    if (phase == Phase.WORKING && workIsIdling) {
      alarm.ringNow();
    }
  }

  void send(Exchange answered, FullHttpResponse response) {
    if (!loop().inEventLoop()) {
      loop().execute(() -> send(answered, response));
      return;
    }
    answered.meter().record(response.status().code(), System.nanoTime() - answered.startNanos);
    if (phase == Phase.CLOSED) {
      response.release();
      answered.claim.close();
      return;
    }
    body = null;
    lastRequest |= bodyUnread || stopping;
    write(Responses.fitTo(answered.request(), response, !lastRequest));
  }

  private void refuseAndClose(FullHttpResponse refusal) {
    lastRequest = true;
    reader.discard();
    HttpUtil.setKeepAlive(refusal, false);
    write(refusal);
  }

  private void write(FullHttpResponse response) {
    phase = Phase.SENDING;
    var written =
        response.content().readableBytes() > LARGE_ANSWER_BYTES
            ? writeWatched(response)
            : requireNonNull(context).writeAndFlush(response);
    if (written.isDone()) {
      sent(written.isSuccess());
    } else {
      await(Phase.SENDING, router.limits().unread(), close);
      written.addListener(done -> sent(done.isSuccess()));
    }
  }

  /** In two parts, because the encoder reports no progress for a whole response. */
  private ChannelFuture writeWatched(FullHttpResponse response) {
    var _ =
        channel.write(
            new DefaultHttpResponse(
                response.protocolVersion(), response.status(), response.headers()));
    return channel.writeAndFlush(new DefaultLastHttpContent(response.content()), watchedPromise());
  }

  private ChannelPromise watchedPromise() {
    return channel
        .newProgressivePromise()
        .addListener(
            new ChannelProgressiveFutureListener() {
              private long reported;

              @Override
              public void operationProgressed(
                  ChannelProgressiveFuture future, long sent, long total) {
                progress.moved(sent - reported);
                reported = sent;
                alarm.set(router.limits().unread(), close);
              }

              @Override
              public void operationComplete(ChannelProgressiveFuture future) {}
            });
  }

  private void sent(boolean success) {
    endExchange();
    if (!success || phase == Phase.CLOSED) {
      close();
    } else if (lastRequest || stopping) {
      linger();
    } else {
      phase = Phase.IDLE;
      alarm.set(router.limits().idle(), close);
      advance();
    }
  }

  private void endExchange() {
    if (exchange != null) {
      exchange.claim.close();
      exchange = null;
    }
  }

  private void linger() {
    phase = Phase.LINGERING;
    reader.discard();
    if (inputEnded) {
      close();
      return;
    }
    alarm.set(stopping ? Duration.ofSeconds(1) : router.limits().head(), close);
    channel.config().setAutoRead(true);
    var _ = ((DuplexChannel) channel).shutdownOutput();
  }

  /** For a connection past the limit, which may linger only briefly. */
  void turnAway() {
    stopping = true;
    refuseAndClose(
        router
            .defaultDoor()
            .refusal(new Failure(Failure.Code.OVERLOADED, "too many connections are open; retry")));
  }

  /** Lets the request in hand finish, and takes no other. */
  void stop() {
    stopping = true;
    if (socket != null) {
      socket.stop();
    }
    switch (phase) {
      case IDLE, HEAD, LINGERING -> close();
      case BODY ->
          requireNonNull(exchange)
              .fail(new Failure(Failure.Code.UNAVAILABLE, "the server is stopping"));
      case WORKING -> endIdling();
      case SENDING, CLOSED -> {}
    }
  }

  /** Called at intervals while memory is short, to free what a stalled client is sitting on. */
  void shedIfStalled() {
    if (socket != null) {
      socket.shedIfStalled();
    }
    long held = inputClaim.bytes() + (exchange == null ? 0 : exchange.claim.bytes());
    if (phase != Phase.WORKING && held > MemoryBudget.TINY_BYTES && progress.hasStalled()) {
      alarm.ringNow();
    }
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext ignored, Object event) {
    if (event instanceof ChannelInputShutdownEvent) {
      inputEnded = true;
      if (phase == Phase.LINGERING) {
        close();
      } else {
        endIdling();
        advance();
      }
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext ignored) {
    inputEnded = true;
    endIdling();
    // Work under way still holds its memory, which is given back with its answer.
    if (phase != Phase.WORKING) {
      endExchange();
    }
    release();
  }

  private void release() {
    phase = Phase.CLOSED;
    body = null;
    alarm.dispose();
    reader.discard();
    inputClaim.close();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext ignored, Throwable cause) {
    if (!(cause instanceof IOException)) {
      LOG.error("Closing a connection after an unexpected error", cause);
    }
    close();
  }

  private void close() {
    reader.discard();
    var _ = channel.close();
  }
}
