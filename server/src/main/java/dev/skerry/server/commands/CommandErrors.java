package dev.skerry.server.commands;

import dev.skerry.engine.Failure;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.server.http.Responses;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;

/** The command protocol's errors, which its sockets and the monitoring endpoints use too. */
public final class CommandErrors {
  record Kind(int status, String code) {}

  private CommandErrors() {}

  static Kind kindOf(Failure failure) {
    return switch (failure.code()) {
      case MALFORMED, INVALID -> new Kind(400, "invalid_argument");
      case UNSUPPORTED -> new Kind(400, "unsupported");
      case WRONG_TYPE -> new Kind(400, "wrong_type");
      case UNROUTABLE -> new Kind(400, "unroutable");
      case QUOTA_EXCEEDED -> new Kind(400, "quota_exceeded");
      case UNAUTHORIZED -> new Kind(401, "unauthorized");
      case FORBIDDEN -> new Kind(403, "forbidden");
      case NOT_FOUND -> new Kind(404, "not_found");
      case CONFLICT, DUPLICATE, PRECONDITION_FAILED -> new Kind(409, "conflict");
      case HISTORY_UNAVAILABLE -> new Kind(409, "history_unavailable");
      case TOO_LARGE -> new Kind(413, "request_too_large");
      case RESULT_TOO_LARGE -> new Kind(413, "response_too_large");
      case OVERLOADED, STORAGE_FULL, UNAVAILABLE, NOT_COMMITTED -> new Kind(429, "overloaded");
      case OUTCOME_UNKNOWN -> new Kind(500, "storage_error");
      case INTERNAL -> new Kind(500, "internal");
    };
  }

  public static FullHttpResponse of(Failure failure) {
    var kind = kindOf(failure);
    var response = error(kind.status, kind.code, failure.getMessage());
    return kind.status == 401
        ? Responses.with(response, HttpHeaderNames.WWW_AUTHENTICATE, "Bearer")
        : response;
  }

  public static FullHttpResponse of(HttpResponseStatus status, String message) {
    return error(status.code(), "invalid_argument", message);
  }

  public static FullHttpResponse error(int status, String code, String message) {
    return Responses.json(put(JsonBuilder.object(), code, message).build().bytes())
        .setStatus(HttpResponseStatus.valueOf(status));
  }

  /** A socket's {@code error} message, still open for more members. */
  public static JsonBuilder frame(Failure failure) {
    return put(JsonBuilder.object().put("type", "error"), failure);
  }

  static JsonBuilder put(JsonBuilder answer, Failure failure) {
    return put(answer, kindOf(failure).code, failure.getMessage());
  }

  private static JsonBuilder put(JsonBuilder answer, String code, String message) {
    return answer.name("error").open('{').put("code", code).put("message", message).close('}');
  }
}
