package dev.skerry.server.http;

import dev.skerry.engine.Failure;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;

/** One protocol on the shared port. */
public interface Door {
  /** The path is as it was sent, without its query. */
  boolean serves(String path);

  /** Runs on the event loop. It must lead to one answer, or throw a {@link Failure}. */
  void handle(Exchange exchange);

  /** This protocol's form of a failure. */
  FullHttpResponse refusal(Failure failure);

  /** This protocol's form of a refusal that HTTP itself calls for, such as 408 or 411. */
  FullHttpResponse refusal(HttpResponseStatus status, String message);
}
