package dev.skerry.engine.codec;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Random;
import org.junit.jupiter.api.Test;

class EncoderTest {
  private final Random random = new Random(1);

  private record Tuple(Bytes first, long second, BigDecimal third) {
    static final Comparator<Tuple> ORDER =
        Comparator.comparing(Tuple::first)
            .thenComparing(Tuple::second, Long::compareUnsigned)
            .thenComparing(Tuple::third);

    static final Codec<Tuple> CODEC =
        new Codec<>(
            (out, tuple) ->
                out.escaped(tuple.first).unsigned(tuple.second).decimal(tuple.third).octet(0xFF),
            in -> new Tuple(in.escaped(), in.unsigned(), in.decimal()));
  }

  @Test
  void tuplesSortAsTheirEncodingsDoAndReadBackEqual() {
    for (int round = 0; round < 100_000; round++) {
      var left = randomTuple();
      var other = randomTuple();
      var right =
          new Tuple(
              random.nextInt(4) > 0 ? left.first : other.first,
              random.nextBoolean() ? left.second : other.second,
              other.third);
      var encoded = Tuple.CODEC.encode(left);
      assertEquals(
          Integer.signum(Tuple.ORDER.compare(left, right)),
          Integer.signum(Arrays.compareUnsigned(encoded, Tuple.CODEC.encode(right))),
          () -> left + " against " + right);
      assertEquals(0, Tuple.ORDER.compare(left, Tuple.CODEC.decode(encoded)));
    }
  }

  @Test
  void writingAfterSharedBytesLeavesThemAlone() {
    var shared = new byte[100];
    var encoded = new Encoder().raw(Bytes.of(shared)).octet(7).toArray();
    encoded[0] = 1;
    assertArrayEquals(new byte[100], shared);
    assertEquals(101, encoded.length);
  }

  private Tuple randomTuple() {
    var bytes = new byte[random.nextInt(4)];
    for (int at = 0; at < bytes.length; at++) {
      bytes[at] = (byte) (random.nextInt(4) - 2);
    }
    var digits =
        new BigInteger(random.nextBoolean() ? 5 : 90, random)
            .multiply(BigInteger.TEN.pow(random.nextInt(3)));
    var number =
        new BigDecimal(random.nextBoolean() ? digits : digits.negate(), random.nextInt(-3, 4));
    return new Tuple(Bytes.of(bytes), random.nextLong() >>> random.nextInt(64), number);
  }
}
