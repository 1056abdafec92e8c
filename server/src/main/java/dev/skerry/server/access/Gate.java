package dev.skerry.server.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.skerry.engine.TimeSource;
import dev.skerry.features.access.ServiceTokens;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;

/** Tells callers by their {@code Authorization} header. */
public record Gate(AdminToken admin, ServiceTokens serviceTokens, TimeSource time) {
  public Caller identify(HttpHeaders headers) {
    var token = AdminToken.bearerIn(headers.get(HttpHeaderNames.AUTHORIZATION));
    return admin.matches(token.getBytes(ISO_8859_1))
        ? Caller.ADMIN
        : new Caller(serviceTokens.verify(token), time);
  }
}
