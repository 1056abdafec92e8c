package dev.skerry.features.documents;

import dev.skerry.engine.Failure;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonReader;
import dev.skerry.features.json.JsonText;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** One operation of a {@code document.patch}. */
record PatchOp(
    String op, FieldPath path, JsonText value, @Nullable BigDecimal min, @Nullable BigDecimal max) {
  /** As deep as the value of a put can be, inside its envelope and payload. */
  private static final int MAX_DEPTH = JsonReader.MAX_DEPTH - 2;

  static PatchOp of(JsonText entry) {
    var fields = new Payload("each of ops", entry);
    var op = fields.choice("op", "set", "delete", "add", "push", "pull");
    var path = pathOf(fields);
    return switch (op) {
      case "delete" ->
          new PatchOp(op, pathOf(fields.only("op", "path")), JsonText.NULL, null, null);
      case "add" -> {
        var amount = numberIn(fields.only("op", "path", "value", "min", "max"), "value");
        yield new PatchOp(
            op,
            path,
            amount == null ? JsonText.literal("1") : fields.any("value"),
            numberIn(fields, "min"),
            numberIn(fields, "max"));
      }
      default -> {
        var value = fields.only("op", "path", "value").any("value");
        if (path.size() + value.depth() + (op.equals("push") ? 1 : 0) > MAX_DEPTH) {
          throw Payload.invalid("a patch may nest a document " + MAX_DEPTH + " levels deep");
        }
        yield new PatchOp(op, path, value, null, null);
      }
    };
  }

  /** Dotted text, or an array of names. */
  static FieldPath pathOf(Payload fields) {
    return fields.any("path").is(JsonText.Type.ARRAY)
        ? new FieldPath(
            fields.list("path", 0, MAX_DEPTH).stream()
                .map(name -> Payload.string("each of path", name))
                .toList())
        : fields.path("path");
  }

  private static @Nullable BigDecimal numberIn(Payload fields, String field) {
    var value = fields.optional(field);
    if (value != null && !value.is(JsonText.Type.NUMBER)) {
      throw Payload.invalid(field + " must be a number");
    }
    return value == null ? null : value.decimal();
  }

  /** The new number for an add, and otherwise null. */
  JsonText applyTo(Draft draft) {
    switch (op) {
      case "add" -> {
        return draft.compute(path, this::add);
      }
      case "set" -> draft.set(path, value);
      case "push" -> draft.push(path, value);
      case "pull" -> draft.pull(path, value);
      default -> draft.delete(path);
    }
    return JsonText.NULL;
  }

  private JsonText add(JsonText number) {
    var sum =
        number.integer().isPresent() && value.integer().isPresent()
            ? exactSum(number)
            : Draft.floatSum(number, Double.parseDouble(value.toString()));
    if ((min != null && sum.decimal().compareTo(min) < 0)
        || (max != null && sum.decimal().compareTo(max) > 0)) {
      throw new Failure(
          Failure.Code.CONFLICT, path + " would be " + sum + ", which is outside min and max");
    }
    return sum;
  }

  private JsonText exactSum(JsonText number) {
    try {
      return JsonText.literal(
          Long.toString(
              Math.addExact(number.integer().orElseThrow(), value.integer().orElseThrow())));
    } catch (ArithmeticException e) {
      throw Payload.invalid("the sum does not fit 64 bits");
    }
  }
}
