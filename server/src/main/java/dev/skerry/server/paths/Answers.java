package dev.skerry.server.paths;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;

/** The protocol's response packets. */
final class Answers {
  static final JsonText UNKNOWN_ID = JsonText.literal("\"unknown\"");
  static final Bytes AFTER_DATA = Bytes.utf8(",\"error\":null}");

  private static final Bytes BEFORE_ID = Bytes.utf8("{\"id\":");
  private static final Bytes BEFORE_DATA = Bytes.utf8(",\"type\":\"response\",\"data\":");

  private Answers() {}

  static Bytes upToData(JsonText id) {
    return BEFORE_ID.concat(id.bytes(), BEFORE_DATA);
  }

  static Bytes success(JsonText id, JsonText data) {
    return BEFORE_ID.concat(id.bytes(), BEFORE_DATA, data.bytes(), AFTER_DATA);
  }

  static Bytes error(JsonText id, Throwable cause) {
    return JsonBuilder.object()
        .put("id", id)
        .put("type", "error")
        .put("data", JsonText.NULL)
        .put("error", wording(Failure.from(cause)))
        .build()
        .bytes();
  }

  private static String wording(Failure failure) {
    return switch (failure.code()) {
      case MALFORMED -> "Invalid JSON: " + failure.getMessage();
      case INVALID, WRONG_TYPE, UNAUTHORIZED, TOO_LARGE, RESULT_TOO_LARGE -> failure.getMessage();
      case DUPLICATE -> "unique index violated";
      case STORAGE_FULL, QUOTA_EXCEEDED -> "storage is full";
      case OVERLOADED, UNAVAILABLE, NOT_COMMITTED -> "server is busy";
      case OUTCOME_UNKNOWN,
          UNROUTABLE,
          INTERNAL,
          UNSUPPORTED,
          FORBIDDEN,
          NOT_FOUND,
          CONFLICT,
          PRECONDITION_FAILED,
          HISTORY_UNAVAILABLE ->
          "internal server error";
    };
  }
}
