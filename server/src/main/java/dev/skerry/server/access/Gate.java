package dev.skerry.server.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.skerry.engine.Failure;
import dev.skerry.engine.TimeSource;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.access.Credentials;
import dev.skerry.features.access.TokenKind;
import dev.skerry.features.commands.Payload;
import dev.skerry.server.http.WebSocket;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Tells callers by their tokens. */
public record Gate(AdminToken admin, Credentials credentials, TimeSource time) {
  /** The most that a socket may send before its token is known. */
  public static final int AUTH_MESSAGE_BYTES = 32 << 10;

  private static final int SECONDS_TO_AUTHENTICATE = 10;

  /** Ends the socket unless the future is cancelled in time. */
  public static Future<?> awaitToken(WebSocket socket) {
    return socket.loop().schedule(socket::dismiss, SECONDS_TO_AUTHENTICATE, TimeUnit.SECONDS);
  }

  public Caller identify(HttpHeaders headers) {
    return identify(
        Bytes.of(
            AdminToken.bearerIn(headers.get(HttpHeaderNames.AUTHORIZATION)).getBytes(ISO_8859_1)));
  }

  public Caller identify(Bytes token) {
    return admin.matches(token.toArray())
        ? Caller.ADMIN
        : new Caller(credentials.verify(TokenKind.SERVICE, token.toString()), time);
  }

  /** The token in a socket's first message. */
  public static Bytes tokenIn(Payload message) {
    if (!message.has("type") || !message.string("type").toString().equals("auth")) {
      throw new Failure(Failure.Code.UNAUTHORIZED, "the first message must be of type auth");
    }
    return message.string("token");
  }
}
