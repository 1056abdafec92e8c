package dev.skerry.server.http;

import dev.skerry.engine.Failure;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;

/** One request and its answer. Unless a method says otherwise, call it on the event loop. */
public final class Exchange {

  /** What a request that was written for a proxy has before its path. */
  private static final Pattern ORIGIN = Pattern.compile("(?i)^https?://[^/?]*");

  final MemoryBudget.Claim claim;
  final long startNanos = System.nanoTime();
  private final Connection connection;
  private final HttpRequest request;
  private final Door door;
  private final String path;
  private final String query;
  private final AtomicBoolean answered = new AtomicBoolean();
  private RequestMeters.Meter meter;

  Exchange(Connection connection, HttpRequest request, Router router) {
    this.connection = connection;
    this.request = request;
    var target =
        request.uri().startsWith("/")
            ? request.uri()
            : ORIGIN.matcher(request.uri()).replaceFirst("");
    int question = target.indexOf('?');
    path = question < 0 ? target : target.substring(0, question);
    query = question < 0 ? "" : target.substring(question + 1);
    door = router.doorFor(path);
    claim = router.memory().claimForRequest();
    meter = router.meters().other;
  }

  public HttpMethod method() {
    return request.method();
  }

  /** As it was sent, one character to a byte. */
  public String path() {
    return path;
  }

  /** What follows the question mark, as it was sent. */
  public String query() {
    return query;
  }

  public HttpHeaders headers() {
    return request.headers();
  }

  public Executor loop() {
    return connection.loop();
  }

  public void countAs(RequestMeters.Meter operation) {
    meter = operation;
  }

  /**
   * Reads the body, then hands it over on the event loop. Call this from {@link Door#handle}.
   *
   * @param cost the memory that handling it takes, as a multiple of its length
   */
  public void readBody(int maxBytes, int cost, Consumer<byte[]> consumer) {
    if (HttpUtil.isContentLengthSet(request)
        && !headers().contains(HttpHeaderNames.TRANSFER_ENCODING)) {
      readBodyOfAnyFraming(maxBytes, cost, consumer);
    } else {
      respond(door.refusal(HttpResponseStatus.LENGTH_REQUIRED, "send a Content-Length header"));
    }
  }

  /** Like {@link #readBody}, but the body may also be chunked. */
  public void readBodyOfAnyFraming(int maxBytes, int cost, Consumer<byte[]> consumer) {
    long length = HttpUtil.getContentLength(request, (long) maxBytes);
    if (length > maxBytes) {
      throw Body.tooLarge(maxBytes);
    }
    connection.readBody(
        new Body((int) length, cost, claim, consumer), HttpUtil.is100ContinueExpected(request));
  }

  public boolean asksForSocket() {
    return Upgrade.isAskedFor(this);
  }

  /** Answers by turning the connection into a WebSocket. Call this from {@link Door#handle}. */
  public void upgrade(int maxFrameBytes, Function<WebSocket, SocketProtocol> protocol) {
    if (!asksForSocket()) {
      throw new Failure(Failure.Code.INVALID, path + " takes only WebSocket connections");
    }
    answered.set(true);
    connection.upgrade(headers(), maxFrameBytes, protocol);
  }

  /** Runs the action on the event loop if there is no answer in time. Replaces an earlier limit. */
  public void limitTo(Duration time, Runnable action) {
    connection.limitWork(this, time, action, false);
  }

  /** Like {@link #limitTo}, but time is also up when the server stops or the client leaves. */
  public void idleAtMost(Duration time, Runnable action) {
    connection.limitWork(this, time, action, true);
  }

  /** Any thread. Throws if the server cannot hold that much more for this answer. */
  public void reserve(long bytes) {
    if (!claim.grow(bytes)) {
      throw MemoryBudget.exhausted();
    }
  }

  /** Any thread. Only the first answer counts. */
  public void respond(FullHttpResponse response) {
    if (answered.getAndSet(true)) {
      response.release();
      return;
    }
    int bytes = response.content().readableBytes();
    if (bytes > MemoryBudget.TINY_BYTES && !claim.resize(bytes)) {
      response.release();
      // "Try again" would tell the sender of a write that it had not happened.
      var lostAnswer =
          new Failure(
              Failure.Code.OUTCOME_UNKNOWN,
              "the request ran, but too much data is in transit to send its answer");
      connection.send(
          this,
          door.refusal(method().equals(HttpMethod.GET) ? MemoryBudget.exhausted() : lostAnswer));
    } else {
      connection.send(this, response);
    }
  }

  public void refuseMethod(String allowed) {
    var refusal = door.refusal(HttpResponseStatus.METHOD_NOT_ALLOWED, "this path takes " + allowed);
    respond(Responses.with(refusal, HttpHeaderNames.ALLOW, allowed));
  }

  /** Any thread. */
  public void fail(Throwable cause) {
    respond(door.refusal(Failure.from(cause)));
  }

  /** Any thread. */
  public void respondWhenDone(CompletableFuture<FullHttpResponse> answer) {
    var _ =
        answer.whenComplete(
            (response, cause) -> {
              if (cause == null) {
                respond(response);
              } else {
                fail(cause);
              }
            });
  }

  /** Any thread. Runs a step of the handling, and answers with whatever it throws. */
  public void attempt(Runnable step) {
    try {
      step.run();
    } catch (RuntimeException e) {
      fail(e);
    }
  }

  HttpRequest request() {
    return request;
  }

  Door door() {
    return door;
  }

  RequestMeters.Meter meter() {
    return meter;
  }

  boolean hasBody() {
    return headers().contains(HttpHeaderNames.TRANSFER_ENCODING)
        || HttpUtil.getContentLength(request, 0L) > 0;
  }
}
