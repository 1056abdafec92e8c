package dev.skerry.client;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A job as the server holds it.
 *
 * @param status {@code ready}, {@code leased}, {@code completed}, {@code dead_letter}, {@code
 *     cancelled} or {@code expired}
 * @param receipt that of the latest claim
 */
public record Job(
    String id,
    String queue,
    JsonNode payload,
    String status,
    long sequence,
    int priority,
    int attempt,
    int maxAttempts,
    long leaseMs,
    long createdAtMs,
    long updatedAtMs,
    long availableAtMs,
    @Nullable Long expiresAtMs,
    @Nullable String orderingKey,
    @Nullable String worker,
    @Nullable String receipt,
    @Nullable JsonNode result,
    @Nullable String lastError) {
  public <T> T payload(Class<T> type) {
    return Json.value(payload, type);
  }
}
