package dev.skerry.client;

import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Which documents, in which order. It is immutable. Fields are dotted paths. */
public final class Query {
  private final ObjectNode fields;

  private Query(ObjectNode fields) {
    this.fields = fields;
  }

  public static Query all() {
    return new Query(Json.object());
  }

  /** Only the document with this id. For live queries. */
  public static Query id(String id) {
    return all().with("id", id);
  }

  public Query equal(String field, @Nullable Object value) {
    return where(field, "==", value);
  }

  /** {@code op} is one of {@code == != < <= > >= in contains prefix exists}. */
  public Query where(String field, String op, @Nullable Object value) {
    var changed = fields.deepCopy();
    changed.withArrayProperty("where").add(Json.object("field", field, "op", op, "value", value));
    return new Query(changed);
  }

  public Query ascending(String field) {
    return with("sort", Json.object("field", field, "direction", "asc"));
  }

  public Query descending(String field) {
    return with("sort", Json.object("field", field, "direction", "desc"));
  }

  public Query limit(int documents) {
    return with("limit", documents);
  }

  /** Keeps only these fields of each value. */
  public Query select(String... fields) {
    return with("projection", List.of(fields));
  }

  /** Continues from the {@link Page#next} of the same query. */
  public Query after(String cursor) {
    return with("after", cursor);
  }

  /** Sets any field of the query, by its name in the protocol. */
  public Query with(String field, Object value) {
    return new Query(Json.with(fields, field, value));
  }

  /** A copy, for use in {@link Skerry#call}. */
  public ObjectNode toJson() {
    return fields.deepCopy();
  }
}
