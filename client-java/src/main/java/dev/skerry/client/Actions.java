package dev.skerry.client;

import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes the operations of one socket. */
record Actions(CommandSocket socket) {
  Operation<JsonNode> of(String action, ObjectNode payload) {
    return new Operation<>(socket, new Command(action, payload, null), Function.identity(), false);
  }

  /** {@code members} are alternating names and values. */
  Operation<JsonNode> of(String action, @Nullable Object... members) {
    return of(action, Json.object(members));
  }

  static Function<JsonNode, Boolean> flag(String name) {
    return result -> result.path(name).asBoolean();
  }

  static Function<JsonNode, Long> number(String name) {
    return result -> result.path(name).asLong();
  }

  static <T> Function<JsonNode, List<T>> list(String name, Class<T> type) {
    return result -> Json.list(result.path(name), Json.as(type));
  }
}
