package dev.skerry.client;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A collection whose values are of one type. */
public final class Documents<T> {
  private static final int MAX_PAGE = 1000;

  /** {@code results} has one entry for each patch: the sum for an add, and otherwise null. */
  public record Patched(long revision, List<@Nullable BigDecimal> results) {}

  public record Index(String name, List<String> fields, boolean unique) {}

  /**
   * {@code key} has the values of the grouping fields, and {@code values} those of the measures.
   */
  public record Group(List<JsonNode> key, Map<String, JsonNode> values) {}

  /** {@code op} is {@code count}, {@code sum}, {@code avg}, {@code min} or {@code max}. */
  public record Measure(String name, String op, @Nullable String field) {
    public static Measure count(String name) {
      return new Measure(name, "count", null);
    }
  }

  private final Actions actions;
  private final String name;
  private final Class<T> type;

  Documents(Actions actions, String name, Class<T> type) {
    this.actions = actions;
    this.name = name;
    this.type = type;
  }

  public Operation<Optional<Document<T>>> get(String id) {
    return on("document.get", Json.object("id", id)).optional(this::read);
  }

  /** Only what is at a path of member names. */
  public <V> Operation<Optional<V>> get(String id, List<String> path, Class<V> part) {
    return on("document.get", Json.object("id", id, "path", path))
        .optional(found -> found.path("value"))
        .map(found -> found.flatMap(value -> Json.optional(value, part)));
  }

  /** The document, if it meets the query's conditions. Its absence fails no transaction. */
  public Operation<Optional<Document<T>>> getIf(String id, Query conditions) {
    return on("document.snapshot", conditions.toJson().put("id", id))
        .map(found -> found.path("documents").valueStream().findFirst().map(this::read));
  }

  public Operation<Document<T>> put(String id, T value) {
    return on("document.put", Json.object("id", id, "value", value)).map(this::read);
  }

  /** Applies the patches in order, all or none. A missing document starts empty. */
  public Operation<Patched> patch(String id, Patch... patches) {
    var payload = Json.object("id", id);
    payload.putArray("ops").addAll(Stream.of(patches).map(Patch::toJson).toList());
    return on("document.patch", payload).map(Json.as(Patched.class));
  }

  /** Gives the revision of the deletion. A missing document is {@code not_found}. */
  public Operation<Long> delete(String id) {
    return on("document.delete", Json.object("id", id)).map(Actions.number("revision"));
  }

  public Operation<Boolean> clear() {
    return on("collection.clear", Json.object()).map(Actions.flag("cleared"));
  }

  /** One page, of 100 documents unless the query has a limit. */
  public Operation<Page<Document<T>>> query(Query query) {
    return on("document.query", query.toJson().put("count", false))
        .map(
            page ->
                new Page<>(
                    Json.list(page.path("documents"), this::read),
                    Json.textOrNull(page.path("next"))));
  }

  /** Every match, or as many as the query's limit. Each page is a snapshot of its own. */
  public Stream<Document<T>> stream(Query query) {
    long limit = query.toJson().path("limit").asLong(Long.MAX_VALUE);
    var pageSize = new AtomicInteger((int) Math.min(limit, MAX_PAGE));
    return Page.<Document<T>>stream(
            cursor ->
                pageThatFits(
                    cursor == null ? query : query.after(cursor).with("offset", 0), pageSize))
        .limit(limit);
  }

  public Operation<Long> count(Query query) {
    return on("document.query", query.limit(0).toJson()).map(Actions.number("total"));
  }

  /** With no grouping fields, all matches are one group. */
  public Operation<List<Group>> aggregate(Query query, List<String> groupBy, Measure... measures) {
    var payload = (groupBy.isEmpty() ? query : query.with("group_by", groupBy)).toJson();
    var values = payload.putObject("values");
    for (var measure : measures) {
      var value = values.putObject(measure.name()).put("op", measure.op());
      if (measure.field() != null) {
        value.put("field", measure.field());
      }
    }
    return on("document.aggregate", payload).map(Actions.list("groups", Group.class));
  }

  public Operation<Index> createIndex(String index, String... fields) {
    return on("index.create", Json.object("name", index, "fields", List.of(fields)))
        .map(Json.as(Index.class));
  }

  public Operation<Index> createUniqueIndex(String index, String... fields) {
    return createIndex(index, fields).with("unique", true);
  }

  public Operation<List<Index>> indexes() {
    return on("index.list", Json.object()).map(Actions.list("indexes", Index.class));
  }

  public Operation<Boolean> dropIndex(String index) {
    return on("index.drop", Json.object("name", index)).map(Actions.flag("dropped"));
  }

  private Page<Document<T>> pageThatFits(Query query, AtomicInteger size) {
    while (true) {
      try {
        return query(query.limit(size.get())).run();
      } catch (SkerryException e) {
        if (!e.is("response_too_large") || size.get() <= 1) {
          throw e;
        }
        size.set(Math.max(1, size.get() / 4));
      }
    }
  }

  private Operation<JsonNode> on(String action, ObjectNode payload) {
    return actions.of(action, payload.put("collection", name));
  }

  private Document<T> read(JsonNode document) {
    return Document.read(document, type);
  }
}
