package dev.skerry.client;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The scope's cache. A change to a collection gives its size afterwards. */
public final class Cache {
  public record Scored(String member, double score) {}

  /** {@code rank} counts from 0. */
  public record Rank(long rank, double score) {}

  /** {@code token} rises with each acquisition of the key. */
  public record Lease(String key, String owner, long token, long expiresAtMs) {}

  public record Allowance(boolean allowed, long remaining, long resetAtMs) {}

  private final Actions actions;

  Cache(Actions actions) {
    this.actions = actions;
  }

  /** A hash or a sorted set is read as an object, and a set or a list as an array. */
  public <T> Operation<Optional<T>> get(String key, Class<T> type) {
    return on("get", key).map(value -> Json.optional(value, type));
  }

  /** Gives whether the value was stored. */
  public Operation<Boolean> set(String key, @Nullable Object value) {
    return on("set", key, "value", value).map(Actions.flag("stored"));
  }

  public Operation<Boolean> setIfAbsent(String key, @Nullable Object value) {
    return set(key, value).with("nx", true);
  }

  public Operation<Boolean> setIfPresent(String key, @Nullable Object value) {
    return set(key, value).with("xx", true);
  }

  public Operation<Long> increment(String key, long by) {
    return on("increment", key, "by", by).map(JsonNode::asLong);
  }

  /** Gives whether the key existed. */
  public Operation<Boolean> delete(String key) {
    return on("delete", key).map(Actions.flag("deleted"));
  }

  /** Gives whether the key existed. */
  public Operation<Boolean> expire(String key, Duration ttl) {
    return on("expire", key, "ttl_ms", ttl.toMillis()).map(JsonNode::asBoolean);
  }

  /** The milliseconds left, -1 if the key has no deadline, or -2 if there is no key. */
  public Operation<Long> ttl(String key) {
    return on("ttl", key).map(JsonNode::asLong);
  }

  public <T> Operation<Optional<T>> hget(String key, String field, Class<T> type) {
    return on("hget", key, "field", field).map(value -> Json.optional(value, type));
  }

  public Operation<Long> hset(String key, String field, @Nullable Object value) {
    return quietly(on("hset", key, "field", field, "value", value));
  }

  public Operation<Long> hdel(String key, String field) {
    return quietly(on("hdel", key, "field", field));
  }

  public Operation<Long> sadd(String key, @Nullable Object value) {
    return quietly(on("sadd", key, "value", value));
  }

  public Operation<Long> srem(String key, @Nullable Object value) {
    return quietly(on("srem", key, "value", value));
  }

  public <T> Operation<List<T>> members(String key, Class<T> type) {
    return elements(on("members", key), type);
  }

  public Operation<Long> lpush(String key, @Nullable Object value) {
    return on("lpush", key, "value", value).map(JsonNode::asLong);
  }

  public Operation<Long> rpush(String key, @Nullable Object value) {
    return on("rpush", key, "value", value).map(JsonNode::asLong);
  }

  public <T> Operation<Optional<T>> lpop(String key, Class<T> type) {
    return on("lpop", key).map(value -> Json.optional(value, type));
  }

  public <T> Operation<Optional<T>> rpop(String key, Class<T> type) {
    return on("rpop", key).map(value -> Json.optional(value, type));
  }

  public <T> Operation<List<T>> range(String key, long start, int limit, Class<T> type) {
    return elements(on("range", key, "start", start, "limit", limit), type);
  }

  public Operation<Long> zadd(String key, String member, double score) {
    return quietly(on("zadd", key, "member", member, "score", score));
  }

  public Operation<Long> zrem(String key, String member) {
    return quietly(on("zrem", key, "member", member));
  }

  /** Gives the new score. */
  public Operation<Double> zincrement(String key, String member, double by) {
    return on("zincrement", key, "member", member, "by", by).map(JsonNode::asDouble);
  }

  /** From the lowest score. */
  public Operation<List<Scored>> zrange(String key, int limit) {
    return elements(on("zrange", key, "limit", limit), Scored.class);
  }

  /** From the highest score. */
  public Operation<List<Scored>> zrevrange(String key, int limit) {
    return zrange(key, limit).with("descending", true);
  }

  /** Counted from the lowest score. */
  public Operation<Optional<Rank>> zrank(String key, String member) {
    return on("zrank", key, "member", member).optional(Json.as(Rank.class));
  }

  /** Counted from the highest score. */
  public Operation<Optional<Rank>> zrevrank(String key, String member) {
    return zrank(key, member).with("descending", true);
  }

  /** Empty while anyone holds the lease, this owner included. */
  public Operation<Optional<Lease>> acquire(String key, String owner, Duration term) {
    return on("lease_acquire", key, "owner", owner, "ttl_ms", term.toMillis())
        .map(
            result ->
                result.path("acquired").asBoolean()
                    ? Optional.of(lease(key, owner, result))
                    : Optional.empty());
  }

  public Operation<Lease> renew(Lease lease, Duration term) {
    return holding("lease_renew", lease)
        .with("ttl_ms", term.toMillis())
        .map(result -> lease(lease.key(), lease.owner(), result));
  }

  public Operation<Boolean> release(Lease lease) {
    return holding("lease_release", lease).map(Actions.flag("released"));
  }

  public Operation<Allowance> rateLimit(String key, long limit, Duration window) {
    return on("rate_limit", key, "limit", limit, "window_ms", window.toMillis())
        .map(Json.as(Allowance.class));
  }

  private Operation<JsonNode> on(String verb, String key, @Nullable Object... members) {
    return actions.of("cache." + verb, Json.object(members).put("key", key));
  }

  private Operation<JsonNode> holding(String verb, Lease lease) {
    return on(verb, lease.key(), "owner", lease.owner(), "token", lease.token());
  }

  private static Lease lease(String key, String owner, JsonNode result) {
    return new Lease(
        key, owner, result.path("token").asLong(), result.path("expires_at_ms").asLong());
  }

  /** Otherwise the answer is the whole collection. */
  private static Operation<Long> quietly(Operation<JsonNode> change) {
    return change.with("quiet", true).map(Actions.number("size"));
  }

  private static <T> Operation<List<T>> elements(Operation<JsonNode> read, Class<T> type) {
    return read.map(array -> Json.list(array, element -> Json.value(element, type)));
  }
}
