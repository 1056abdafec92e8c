package dev.skerry.features.documents;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.json.ValueOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One condition of a {@code filter} or a {@code where}. */
record Criterion(FieldPath field, String op, JsonText operand, List<Bytes> keys) {
  private static final int MAX_CRITERIA = 64;

  static List<Criterion> allOf(Payload payload) {
    var criteria = ofFilter(payload.has("filter") ? payload.any("filter") : JsonText.EMPTY_OBJECT);
    criteria.addAll(ofWhere(payload));
    return criteria;
  }

  static List<Criterion> ofFilter(JsonText filter) {
    if (!filter.is(JsonText.Type.OBJECT)) {
      throw Payload.invalid("filter must be an object");
    }
    var criteria = new ArrayList<Criterion>();
    for (var pairs = filter.entries(); pairs.next(); ) {
      criteria.add(of(Payload.path("a path in filter", pairs.name()), "==", pairs.value()));
      if (criteria.size() > MAX_CRITERIA) {
        throw Payload.invalid("filter may have " + MAX_CRITERIA + " pairs");
      }
    }
    return criteria;
  }

  static List<Criterion> ofWhere(Payload payload) {
    return payload.has("where")
        ? payload.list("where", 0, MAX_CRITERIA).stream()
            .map(entry -> of(new Payload("each of where", entry)))
            .toList()
        : List.of();
  }

  private static Criterion of(Payload condition) {
    var op =
        condition
            .only("field", "op", "value")
            .choice("op", "==", "!=", "<", "<=", ">", ">=", "in", "contains", "prefix", "exists");
    var field = condition.path("field");
    return switch (op) {
      case "exists" -> of(field, op, JsonText.of(condition.flag("value", true)));
      case "in" ->
          new Criterion(
              field,
              op,
              condition.any("value"),
              condition.list("value", 0, 1000).stream()
                  .map(ValueOrder::keyOf)
                  .distinct()
                  .sorted()
                  .toList());
      case "prefix" -> {
        var _ = condition.string("value");
        yield new Criterion(
            field,
            op,
            condition.any("value"),
            List.of(ValueOrder.prefixOfStrings(condition.any("value"))));
      }
      default -> of(field, op, condition.any("value"));
    };
  }

  private static Criterion of(FieldPath field, String op, JsonText operand) {
    return new Criterion(field, op, operand, List.of(ValueOrder.keyOf(operand)));
  }

  static boolean allHold(List<Criterion> criteria, Document document) {
    for (var criterion : criteria) {
      if (!document.isObject() || !criterion.holds(document.at(criterion.field))) {
        return false;
      }
    }
    return true;
  }

  private boolean holds(@Nullable JsonText value) {
    if (op.equals("exists") || value == null) {
      return op.equals("exists") && (value != null) == operand.is(JsonText.Type.TRUE);
    }
    return switch (op) {
      case "==" -> isOperand(value);
      case "!=" -> !isOperand(value);
      case "in" -> Collections.binarySearch(keys, ValueOrder.keyOf(value)) >= 0;
      case "contains" -> value.is(JsonText.Type.ARRAY) && contains(value);
      default -> requireNonNull(span()).contains(ValueOrder.keyOf(value));
    };
  }

  private boolean isOperand(JsonText value) {
    return value.type() == operand.type() && ValueOrder.keyOf(value).equals(keys.getFirst());
  }

  private boolean contains(JsonText array) {
    for (var elements = array.entries(); elements.next(); ) {
      if (isOperand(elements.value())) {
        return true;
      }
    }
    return false;
  }

  /** The value keys, with anything after them, outside which this cannot hold. Null for any. */
  @Nullable Span span() {
    if (op.equals("!=") || op.equals("contains") || op.equals("exists") || keys.isEmpty()) {
      return null;
    }
    var key = keys.getFirst();
    var past = requireNonNull(keys.getLast().prefixEnd());
    if (op.equals("==") || op.equals("prefix") || op.equals("in")) {
      return new Span(key, past);
    }
    // An ordering holds only between two numbers or two strings.
    var type = ValueOrder.prefixOf(operand.type());
    if (!operand.is(JsonText.Type.NUMBER) && !operand.is(JsonText.Type.STRING)) {
      return new Span(type, type);
    }
    return switch (op) {
      case "<" -> new Span(type, key);
      case "<=" -> new Span(type, past);
      case ">" -> new Span(past, requireNonNull(type.prefixEnd()));
      default -> new Span(key, requireNonNull(type.prefixEnd()));
    };
  }
}
