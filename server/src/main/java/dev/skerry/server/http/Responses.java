package dev.skerry.server.http;

import dev.skerry.engine.codec.Bytes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpHeadersFactory;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeadersFactory;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;

/** Builds answers. No client's text goes into a header, so headers are not validated. */
public final class Responses {
  private static final HttpHeadersFactory HEADERS =
      DefaultHttpHeadersFactory.headersFactory().withValidation(false);

  private Responses() {}

  public static FullHttpResponse empty(HttpResponseStatus status) {
    return bare(status, Unpooled.EMPTY_BUFFER);
  }

  public static FullHttpResponse of(HttpResponseStatus status, CharSequence type, ByteBuf content) {
    var response = bare(status, content);
    response
        .headers()
        .add(HttpHeaderNames.CONTENT_TYPE, type)
        .addInt(HttpHeaderNames.CONTENT_LENGTH, content.readableBytes());
    return response;
  }

  /** A success whose body is JSON text already. */
  public static FullHttpResponse json(Bytes text) {
    return of(
        HttpResponseStatus.OK,
        HttpHeaderValues.APPLICATION_JSON,
        Unpooled.wrappedBuffer(text.array(), text.offset(), text.length()));
  }

  public static FullHttpResponse with(
      FullHttpResponse response, CharSequence header, Object value) {
    response.headers().set(header, value);
    return response;
  }

  /** Adds what depends on the request and the connection, and not on the door. */
  static FullHttpResponse fitTo(HttpRequest request, FullHttpResponse response, boolean keepAlive) {
    boolean headOnly = request.method().equals(HttpMethod.HEAD);
    if (headOnly) {
      response.content().skipBytes(response.content().readableBytes());
    }
    if (headOnly || request.method().equals(HttpMethod.GET)) {
      response.headers().add(HttpHeaderNames.CACHE_CONTROL, HttpHeaderValues.NO_CACHE);
    }
    if (!keepAlive) {
      response.headers().add(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
    } else if (!request.protocolVersion().isKeepAliveDefault()) {
      response.headers().add(HttpHeaderNames.CONNECTION, HttpHeaderValues.KEEP_ALIVE);
    }
    return response;
  }

  private static FullHttpResponse bare(HttpResponseStatus status, ByteBuf content) {
    return new DefaultFullHttpResponse(
        HttpVersion.HTTP_1_1, status, content, HEADERS.newHeaders(), EmptyHttpHeaders.INSTANCE);
  }
}
