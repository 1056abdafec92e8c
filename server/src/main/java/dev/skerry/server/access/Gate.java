package dev.skerry.server.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.skerry.engine.Failure;
import dev.skerry.engine.TimeSource;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.access.ServiceTokens;
import dev.skerry.features.commands.Payload;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;

/** Tells callers by their tokens. */
public record Gate(AdminToken admin, ServiceTokens serviceTokens, TimeSource time) {
  public Caller identify(HttpHeaders headers) {
    return identify(
        Bytes.of(
            AdminToken.bearerIn(headers.get(HttpHeaderNames.AUTHORIZATION)).getBytes(ISO_8859_1)));
  }

  public Caller identify(Bytes token) {
    return admin.matches(token.toArray())
        ? Caller.ADMIN
        : new Caller(serviceTokens.verify(token.toString()), time);
  }

  /** The token in a socket's first message. */
  public static Bytes tokenIn(Payload message) {
    if (!message.has("type") || !message.string("type").toString().equals("auth")) {
      throw new Failure(Failure.Code.UNAUTHORIZED, "the first message must be of type auth");
    }
    return message.string("token");
  }
}
