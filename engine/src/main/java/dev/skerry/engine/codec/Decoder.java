package dev.skerry.engine.codec;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.UUID;

/** Reads what an {@link Encoder} wrote. Bytes that it returns share the input's array. */
public final class Decoder {
  /** The input is not what an encoder would have written. */
  public static final class Malformed extends RuntimeException {
    public Malformed(String message) {
      super(message);
    }
  }

  private final byte[] array;
  private final int end;
  private int position;

  public Decoder(Bytes input) {
    array = input.array();
    position = input.offset();
    end = position + input.length();
  }

  /** Verifies and strips what {@link Encoder#checksum} added. */
  public static Decoder checksummed(Bytes input) {
    var whole = new Decoder(input);
    var content = whole.take(input.length() - Integer.BYTES);
    if (whole.bigEndian(Integer.BYTES) != Encoder.checksumOf(content)) {
      throw new Malformed("the checksum does not match");
    }
    return new Decoder(content);
  }

  public boolean hasMore() {
    return position < end;
  }

  public int octet() {
    require(1);
    return Byte.toUnsignedInt(array[position++]);
  }

  public long unsigned() {
    int first = octet();
    return first < Encoder.FIRST_LENGTH_MARK
        ? first
        : bigEndian(first - Encoder.FIRST_LENGTH_MARK + 1);
  }

  public long bigEndian(int size) {
    long value = 0;
    for (int count = 0; count < size; count++) {
      value = (value << Byte.SIZE) | octet();
    }
    return value;
  }

  public UUID uuid() {
    return new UUID(bigEndian(Long.BYTES), bigEndian(Long.BYTES));
  }

  public Bytes rest() {
    return take(end - position);
  }

  public Bytes sized() {
    return take(unsigned());
  }

  public Bytes escaped() {
    var run = untilZero();
    if (octet() == Encoder.ESCAPED_END) {
      return run;
    }
    var plain = new Encoder().raw(run);
    do {
      plain.octet(0).raw(untilZero());
    } while (octet() != Encoder.ESCAPED_END);
    return plain.toBytes();
  }

  public BigDecimal decimal() {
    int sign = octet();
    if (sign == Encoder.ZERO) {
      return BigDecimal.ZERO;
    }
    int invert = sign == Encoder.NEGATIVE ? -1 : 0;
    long exponent = bigEndian(Long.BYTES) ^ Long.MIN_VALUE ^ invert;
    var digits = new StringBuilder();
    for (int digit; (digit = (octet() ^ invert) & 0xFF) != 0; ) {
      digits.append((char) digit);
    }
    var magnitude =
        new BigDecimal(
            new BigInteger(digits.toString()), Math.toIntExact(digits.length() - exponent));
    return invert == 0 ? magnitude : magnitude.negate();
  }

  private Bytes untilZero() {
    int from = position;
    while (position < end && array[position] != 0) {
      position++;
    }
    var run = Bytes.of(array, from, position - from);
    require(1);
    position++;
    return run;
  }

  private Bytes take(long size) {
    require(size);
    var taken = Bytes.of(array, position, (int) size);
    position += (int) size;
    return taken;
  }

  private void require(long size) {
    if (size < 0 || size > end - position) {
      throw new Malformed("the input ends too soon");
    }
  }
}
