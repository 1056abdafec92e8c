package dev.skerry.client;

import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** One change inside a document. Paths are dotted. */
public final class Patch {
  private final ObjectNode fields;

  private Patch(ObjectNode fields) {
    this.fields = fields;
  }

  public static Patch set(String path, @Nullable Object value) {
    return of("set", path, value);
  }

  public static Patch delete(String path) {
    return new Patch(Json.object("op", "delete", "path", path));
  }

  /** Its result is the sum. */
  public static Patch add(String path, Number amount) {
    return of("add", path, amount);
  }

  public static Patch push(String path, @Nullable Object element) {
    return of("push", path, element);
  }

  /** Removes every equal element. */
  public static Patch pull(String path, @Nullable Object element) {
    return of("pull", path, element);
  }

  /** Makes an {@link #add} a {@code conflict} if the sum would be lower. */
  public Patch atLeast(Number min) {
    return new Patch(Json.with(fields, "min", min));
  }

  /** Makes an {@link #add} a {@code conflict} if the sum would be higher. */
  public Patch atMost(Number max) {
    return new Patch(Json.with(fields, "max", max));
  }

  /** Replaces the path with these member names, which may hold dots. None is the whole value. */
  public Patch at(List<String> names) {
    return new Patch(Json.with(fields, "path", names));
  }

  ObjectNode toJson() {
    return fields;
  }

  private static Patch of(String op, String path, @Nullable Object value) {
    return new Patch(Json.object("op", op, "path", path, "value", value));
  }
}
