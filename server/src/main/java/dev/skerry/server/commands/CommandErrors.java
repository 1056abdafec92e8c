package dev.skerry.server.commands;

import dev.skerry.engine.Failure;
import dev.skerry.server.http.Json;
import dev.skerry.server.http.Responses;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;

/** The command protocol's errors, which the monitoring endpoints use too. */
public final class CommandErrors {
  private CommandErrors() {}

  public static FullHttpResponse of(Failure failure) {
    var message = failure.getMessage();
    return switch (failure.code()) {
      case MALFORMED, INVALID -> error(400, "invalid_argument", message);
      case UNSUPPORTED -> error(400, "unsupported", message);
      case WRONG_TYPE -> error(400, "wrong_type", message);
      case QUOTA_EXCEEDED -> error(400, "quota_exceeded", message);
      case UNAUTHORIZED ->
          Responses.with(
              error(401, "unauthorized", message), HttpHeaderNames.WWW_AUTHENTICATE, "Bearer");
      case FORBIDDEN -> error(403, "forbidden", message);
      case NOT_FOUND -> error(404, "not_found", message);
      case CONFLICT, DUPLICATE, PRECONDITION_FAILED -> error(409, "conflict", message);
      case HISTORY_UNAVAILABLE -> error(409, "history_unavailable", message);
      case TOO_LARGE -> error(413, "request_too_large", message);
      case RESULT_TOO_LARGE -> error(413, "response_too_large", message);
      case OVERLOADED, STORAGE_FULL, UNAVAILABLE, NOT_COMMITTED ->
          error(429, "overloaded", message);
      case OUTCOME_UNKNOWN -> error(500, "storage_error", message);
      case INTERNAL -> error(500, "internal", message);
    };
  }

  public static FullHttpResponse of(HttpResponseStatus status, String message) {
    return error(status.code(), "invalid_argument", message);
  }

  public static FullHttpResponse error(int status, String code, String message) {
    return Json.small(
        HttpResponseStatus.valueOf(status),
        json ->
            json.writeObjectPropertyStart("error")
                .writeStringProperty("code", code)
                .writeStringProperty("message", message)
                .writeEndObject());
  }
}
