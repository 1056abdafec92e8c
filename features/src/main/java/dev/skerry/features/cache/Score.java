package dev.skerry.features.cache;

import dev.skerry.engine.codec.Codec;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonText;

/** A finite double, with one zero. */
record Score(double value) {
  /** Eight bytes that sort as the scores do. */
  static final Codec<Score> CODEC =
      new Codec<>(
          (out, score) ->
              out.bigEndian(
                  orderNegatives(Double.doubleToLongBits(score.value)) ^ Long.MIN_VALUE,
                  Long.BYTES),
          in ->
              new Score(
                  Double.longBitsToDouble(
                      orderNegatives(in.bigEndian(Long.BYTES) ^ Long.MIN_VALUE))));

  private static final double MAX_EXACT_INTEGER = 0x1p53;

  Score {
    if (!Double.isFinite(value)) {
      throw Payload.invalid("a score must be within the range of a double");
    }
    value += 0.0; // Turns -0.0 into 0.0, below which it would sort.
  }

  static Score of(Payload payload, String field) {
    var number = payload.any(field);
    if (!number.is(JsonText.Type.NUMBER)) {
      throw Payload.invalid(field + " must be a number");
    }
    return new Score(Double.parseDouble(number.toString()));
  }

  Score plus(Score other) {
    return new Score(value + other.value);
  }

  JsonText toJson() {
    return value == Math.rint(value) && Math.abs(value) <= MAX_EXACT_INTEGER
        ? JsonText.of((long) value)
        : JsonText.literal(Double.toString(value));
  }

  /** The bits of negative doubles sort backwards. This inverts them, and is its own inverse. */
  private static long orderNegatives(long bits) {
    return bits < 0 ? bits ^ Long.MAX_VALUE : bits;
  }
}
