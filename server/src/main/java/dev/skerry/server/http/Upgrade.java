package dev.skerry.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.websocketx.WebSocket13FrameEncoder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;

/** The WebSocket handshake. Netty's own needs its decoder to be in the pipeline. */
final class Upgrade {
  private static final String ACCEPT_SUFFIX = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

  private Upgrade() {}

  static boolean isAskedFor(Exchange exchange) {
    var headers = exchange.headers();
    return exchange.method().equals(HttpMethod.GET)
        && !exchange.hasBody()
        && headers.containsValue(HttpHeaderNames.UPGRADE, HttpHeaderValues.WEBSOCKET, true)
        && headers.contains(HttpHeaderNames.SEC_WEBSOCKET_VERSION, "13", false)
        && headers.contains(HttpHeaderNames.SEC_WEBSOCKET_KEY);
  }

  /** Answers the handshake, and puts the socket in the place of the connection. */
  static void complete(
      Channel channel, HttpHeaders request, Connection replaced, WebSocket socket) {
    var response = Responses.empty(HttpResponseStatus.SWITCHING_PROTOCOLS);
    response
        .headers()
        .add(HttpHeaderNames.UPGRADE, HttpHeaderValues.WEBSOCKET)
        .add(HttpHeaderNames.CONNECTION, HttpHeaderValues.UPGRADE)
        .add(
            HttpHeaderNames.SEC_WEBSOCKET_ACCEPT,
            accept(request.get(HttpHeaderNames.SEC_WEBSOCKET_KEY)));
    var _ = channel.writeAndFlush(response);
    channel.config().setOption(ChannelOption.ALLOW_HALF_CLOSURE, false);
    channel
        .pipeline()
        .replace(HttpResponseEncoder.class, "frames", new WebSocket13FrameEncoder(false));
    channel.pipeline().replace(replaced, "socket", socket);
  }

  private static String accept(String key) {
    try {
      return Base64.getEncoder()
          .encodeToString(
              MessageDigest.getInstance("SHA-1")
                  .digest((key + ACCEPT_SUFFIX).getBytes(ISO_8859_1)));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
