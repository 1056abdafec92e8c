package dev.skerry.server.kv;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.CONFLICT;
import static io.netty.handler.codec.http.HttpResponseStatus.GATEWAY_TIMEOUT;
import static io.netty.handler.codec.http.HttpResponseStatus.INTERNAL_SERVER_ERROR;
import static io.netty.handler.codec.http.HttpResponseStatus.PRECONDITION_FAILED;
import static io.netty.handler.codec.http.HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static io.netty.handler.codec.http.HttpResponseStatus.UNAUTHORIZED;

import dev.skerry.engine.Failure;
import dev.skerry.engine.WriteId;
import dev.skerry.server.http.Json;
import dev.skerry.server.http.Responses;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponseStatus;
import org.jspecify.annotations.Nullable;

/** The protocol's errors. */
final class KvErrors {
  private KvErrors() {}

  static Failure malformed(String message) {
    return new Failure(Failure.Code.MALFORMED, message);
  }

  /** Enough of a client's text to recognise it by. */
  static String quote(String text) {
    return "\""
        + text.codePoints()
            .limit(40)
            .map(point -> Character.getType(point) == Character.SURROGATE ? '?' : point)
            .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
        + "\"";
  }

  /** A write that was taken has an id, which the errors about its fate carry. */
  static FullHttpResponse of(Failure failure, @Nullable WriteId id) {
    var message = failure.getMessage();
    return switch (failure.code()) {
      case MALFORMED -> error(BAD_REQUEST, "bad_request", message);
      case INVALID -> error(BAD_REQUEST, "invalid_mutation", message);
      case FORBIDDEN -> error(HttpResponseStatus.FORBIDDEN, "forbidden", message);
      case TOO_LARGE, RESULT_TOO_LARGE -> error(REQUEST_ENTITY_TOO_LARGE, "too_large", message);
      case UNAUTHORIZED ->
          Responses.with(
              error(UNAUTHORIZED, "unauthorized", message),
              HttpHeaderNames.WWW_AUTHENTICATE,
              "Bearer");
      case CONFLICT -> error(CONFLICT, "conflict", message);
      case PRECONDITION_FAILED -> error(PRECONDITION_FAILED, "precondition_failed", message);
      case OVERLOADED, STORAGE_FULL, QUOTA_EXCEEDED ->
          retrySoon(error(SERVICE_UNAVAILABLE, "backpressure", message));
      case UNAVAILABLE -> retrySoon(error(SERVICE_UNAVAILABLE, "unavailable", message));
      case NOT_COMMITTED -> error(SERVICE_UNAVAILABLE, "not_committed", message, "write_id", id);
      case OUTCOME_UNKNOWN ->
          locate(error(GATEWAY_TIMEOUT, "outcome_unknown", message, "write_id", id), id);
      case INTERNAL,
          UNSUPPORTED,
          NOT_FOUND,
          WRONG_TYPE,
          DUPLICATE,
          HISTORY_UNAVAILABLE,
          UNROUTABLE ->
          error(INTERNAL_SERVER_ERROR, "internal", message);
    };
  }

  static FullHttpResponse of(HttpResponseStatus status, String message) {
    var code =
        switch (status.code()) {
          case 404 -> "not_found";
          case 405 -> "method_not_allowed";
          case 408 -> "body_timeout";
          case 411 -> "length_required";
          case 431 -> "too_large";
          default -> "bad_request";
        };
    return error(status, code, message);
  }

  static FullHttpResponse error(HttpResponseStatus status, String code, String message) {
    return error(status, code, message, "", null);
  }

  static FullHttpResponse error(
      HttpResponseStatus status,
      String code,
      String message,
      String field,
      @Nullable Object detail) {
    return Json.small(
        status,
        json -> {
          json.writeStringProperty("error", code).writeStringProperty("message", message);
          if (detail != null) {
            json.writeStringProperty(field, detail.toString());
          }
        });
  }

  static FullHttpResponse retrySoon(FullHttpResponse response) {
    return Responses.with(response, HttpHeaderNames.RETRY_AFTER, 1);
  }

  static FullHttpResponse locate(FullHttpResponse response, @Nullable WriteId id) {
    return id == null
        ? response
        : Responses.with(response, HttpHeaderNames.LOCATION, KvDoor.WRITES + id);
  }
}
