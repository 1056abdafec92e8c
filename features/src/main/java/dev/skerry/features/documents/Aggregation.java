package dev.skerry.features.documents;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.json.ValueOrder;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A {@code document.aggregate}. Groups come in the order of their keys. */
record Aggregation(
    Bytes collection, List<Criterion> criteria, List<FieldPath> groupBy, List<Measure> measures) {
  private static final int MAX_MEASURES = 64;

  /** Exact for any realistic sum, and bounded for one that mixes 1e999999 with 1. */
  private static final MathContext SUM_DIGITS = new MathContext(60);

  record Measure(Bytes name, String op, @Nullable FieldPath field) {}

  /**
   * {@code count} sees any value but a missing one; the others see only what they can order or add.
   */
  private static final class Running {
    long count;
    BigDecimal sum = BigDecimal.ZERO;
    @Nullable JsonText extreme;

    void add(String op, JsonText value) {
      boolean number = value.is(JsonText.Type.NUMBER);
      if (op.equals("count")) {
        count++;
      } else if (op.equals("sum") || op.equals("avg")) {
        count += number ? 1 : 0;
        sum = number ? sum.add(value.decimal(), SUM_DIGITS) : sum;
      } else if (number || value.is(JsonText.Type.STRING)) {
        int order =
            extreme == null ? 0 : ValueOrder.keyOf(value).compareTo(ValueOrder.keyOf(extreme));
        if (extreme == null || (op.equals("min") ? order < 0 : order > 0)) {
          extreme = new JsonText(value.bytes().copy());
        }
      }
    }

    @Nullable JsonText result(String op) {
      return switch (op) {
        case "count" -> JsonText.literal(Long.toString(count));
        case "sum" -> ValueOrder.spell(sum);
        case "avg" ->
            count == 0
                ? null
                : ValueOrder.spell(sum.divide(BigDecimal.valueOf(count), MathContext.DECIMAL64));
        default -> extreme;
      };
    }

    int bytes() {
      return extreme == null ? 0 : extreme.length();
    }
  }

  private record Group(JsonText key, List<Running> values) {}

  static Aggregation of(Payload payload) {
    payload.only("collection", "filter", "where", "group_by", "values");
    var measures = new ArrayList<Measure>();
    for (var entries = payload.object("values").asText().entries(); entries.next(); ) {
      var measure = new Payload("each of values", entries.value()).only("op", "field");
      var op = measure.choice("op", "count", "sum", "min", "max", "avg");
      measures.add(
          new Measure(
              Payload.name("a name in values", entries.name()),
              op,
              op.equals("count") && !measure.has("field") ? null : measure.path("field")));
    }
    if (measures.size() > MAX_MEASURES) {
      throw Payload.invalid("values may have " + MAX_MEASURES + " members");
    }
    return new Aggregation(
        payload.name("collection"),
        Criterion.allOf(payload),
        payload.has("group_by") ? payload.distinctPaths("group_by", 0, 16) : List.of(),
        measures);
  }

  JsonText run(Rows rows) {
    var shelf = Shelf.of(rows, collection);
    var groups = new TreeMap<Bytes, Group>();
    var bytes = new AtomicLong();
    if (groupBy.isEmpty()) {
      groups.put(Bytes.EMPTY, newGroup(JsonText.EMPTY_ARRAY));
    }
    Plan.choose(shelf, criteria, null)
        .run(
            rows,
            shelf,
            criteria,
            false,
            document -> {
              if (bytes.addAndGet(add(groups, document)) > Actions.MAX_RESULT_BYTES) {
                throw new Failure(
                    Failure.Code.RESULT_TOO_LARGE, "the groups are over 4 MiB; narrow the filter");
              }
              return true;
            });
    var answer = JsonBuilder.object().name("groups").open('[');
    for (var group : groups.values()) {
      answer.open('{').put("key", group.key).name("values").open('{');
      for (int at = 0; at < measures.size(); at++) {
        answer.name(measures.get(at).name).value(group.values.get(at).result(measures.get(at).op));
      }
      answer.close('}').close('}');
    }
    return answer.close(']').build();
  }

  /** Returns about how much the answer grew. A missing value groups with null. */
  private long add(Map<Bytes, Group> groups, Document document) {
    var shown = JsonBuilder.array();
    var tuple = new Encoder();
    for (var field : groupBy) {
      var value = Objects.requireNonNullElse(document.at(field), JsonText.NULL);
      shown.value(value);
      tuple.raw(ValueOrder.keyOf(value));
    }
    long grown = 0;
    var group = groups.get(tuple.toBytes());
    if (group == null) {
      group = newGroup(shown.build());
      groups.put(tuple.toBytes(), group);
      grown =
          group.key.length()
              + 24
              + measures.stream().mapToLong(measure -> measure.name.length() + 8).sum();
    }
    for (int at = 0; at < measures.size(); at++) {
      var measure = measures.get(at);
      var running = group.values.get(at);
      var value = measure.field == null ? JsonText.NULL : document.at(measure.field);
      if (value != null) {
        grown -= running.bytes();
        running.add(measure.op, value);
        grown += running.bytes();
      }
    }
    return grown;
  }

  private Group newGroup(JsonText key) {
    return new Group(key, Stream.generate(Running::new).limit(measures.size()).toList());
  }
}
