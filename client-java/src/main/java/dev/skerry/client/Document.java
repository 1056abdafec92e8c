package dev.skerry.client;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A stored value. {@code expiresAtMs} is null if it has no deadline. */
public record Document<T>(String id, long revision, T value, @Nullable Long expiresAtMs) {
  static <T> Document<T> read(JsonNode node, Class<T> type) {
    return new Document<>(
        node.path("id").asString(),
        node.path("revision").asLong(),
        Json.value(node.path("value"), type),
        Json.optional(node.path("expires_at_ms"), Long.class).orElse(null));
  }
}
