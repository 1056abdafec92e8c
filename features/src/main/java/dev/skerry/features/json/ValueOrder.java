package dev.skerry.features.json;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import java.math.BigDecimal;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The one rule for equality and order: by type, then by content, with numbers by exact value. */
public final class ValueOrder {
  private static final int MISSING = 0;
  private static final int PLAIN_DIGITS = 40;

  private ValueOrder() {}

  /** Bytes that sort as the values do and delimit themselves. Null is a missing value. */
  public static Bytes keyOf(@Nullable JsonText value) {
    if (value == null) {
      return new Encoder(1).octet(MISSING).toBytes();
    }
    var key = start(value.type());
    return (switch (value.type()) {
          case NULL, FALSE, TRUE -> key;
          case NUMBER -> key.decimal(value.decimal());
          case STRING -> key.escaped(value.string());
          case ARRAY, OBJECT -> key.escaped(normalised(value));
        })
        .toBytes();
  }

  /** What the key of every value of the type begins with. */
  public static Bytes prefixOf(JsonText.Type type) {
    return start(type).toBytes();
  }

  /** What the key of every string that begins with this one begins with. */
  public static Bytes prefixOfStrings(JsonText start) {
    var key = keyOf(start);
    return key.slice(0, key.length() - 2);
  }

  public static Predicate<JsonText> equalTo(JsonText wanted) {
    var key = wanted.is(JsonText.Type.STRING) ? null : keyOf(wanted);
    return value ->
        value.equals(wanted)
            || (key != null && value.type() == wanted.type() && keyOf(value).equals(key));
  }

  /** The text with each number spelt in one way. */
  public static Bytes normalised(JsonText value) {
    var out = new JsonBuilder(value.length());
    normalise(value, out);
    return out.written();
  }

  /** Plain digits, unless there would be very many. */
  public static JsonText spell(BigDecimal number) {
    var shortest = number.stripTrailingZeros();
    return JsonText.literal(
        Math.abs(shortest.scale()) <= PLAIN_DIGITS
            ? shortest.toPlainString()
            : shortest.toString());
  }

  private static void normalise(JsonText value, JsonBuilder out) {
    if (!value.isContainer()) {
      out.value(value.is(JsonText.Type.NUMBER) ? spell(value.decimal()) : value);
      return;
    }
    boolean named = value.is(JsonText.Type.OBJECT);
    out.open(named ? '{' : '[');
    for (var entries = value.entries(); entries.next(); ) {
      normalise(entries.value(), named ? out.name(entries.name()) : out);
    }
    out.close(named ? '}' : ']');
  }

  private static Encoder start(JsonText.Type type) {
    int rank =
        switch (type) {
          case NULL -> 1;
          case FALSE -> 2;
          case TRUE -> 3;
          case NUMBER -> 4;
          case STRING -> 5;
          case ARRAY -> 6;
          case OBJECT -> 7;
        };
    return new Encoder().octet(rank);
  }
}
