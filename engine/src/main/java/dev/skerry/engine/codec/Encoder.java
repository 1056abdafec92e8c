package dev.skerry.engine.codec;

import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Objects;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * Builds a key or a value. {@link #unsigned}, {@link #escaped} and {@link #decimal} preserve order
 * and delimit themselves, so a tuple of them sorts element by element.
 */
public final class Encoder {
  /** An unsigned number below this is one byte; a greater first byte gives the length. */
  static final int FIRST_LENGTH_MARK = 0xF8;

  static final int ESCAPED_ZERO = 0xFF;
  static final int ESCAPED_END = 0x01;
  static final int NEGATIVE = 1;
  static final int ZERO = 2;
  static final int POSITIVE = 3;

  private byte[] buffer;
  private int length;

  public Encoder() {
    this(48);
  }

  public Encoder(int capacity) {
    buffer = new byte[capacity];
  }

  public int length() {
    return length;
  }

  /** Forgets what was written from that length on. */
  public void truncate(int kept) {
    length = Objects.checkIndex(kept, length + 1);
  }

  public Encoder octet(int value) {
    makeRoom(1);
    buffer[length++] = (byte) value;
    return this;
  }

  /** All 64 bits, read as unsigned, in one to nine bytes. */
  public Encoder unsigned(long value) {
    if (value >= 0 && value < FIRST_LENGTH_MARK) {
      return octet((int) value);
    }
    int size = Long.BYTES - Long.numberOfLeadingZeros(value) / Byte.SIZE;
    return octet(FIRST_LENGTH_MARK - 1 + size).bigEndian(value, size);
  }

  public Encoder bigEndian(long value, int size) {
    makeRoom(size);
    for (int shift = (size - 1) * Byte.SIZE; shift >= 0; shift -= Byte.SIZE) {
      buffer[length++] = (byte) (value >>> shift);
    }
    return this;
  }

  public Encoder uuid(UUID value) {
    return bigEndian(value.getMostSignificantBits(), Long.BYTES)
        .bigEndian(value.getLeastSignificantBits(), Long.BYTES);
  }

  /** The bytes alone, so nothing may follow them. */
  public Encoder raw(Bytes value) {
    if (length == 0 && value.length() > buffer.length) {
      // Shared, not copied: the buffer is then full, so a later write moves to a new one.
      buffer = value.toArray();
      length = buffer.length;
      return this;
    }
    makeRoom(value.length());
    System.arraycopy(value.array(), value.offset(), buffer, length, value.length());
    length += value.length();
    return this;
  }

  /** The length, then the bytes: quick to read, but not in order. */
  public Encoder sized(Bytes value) {
    return unsigned(value.length()).raw(value);
  }

  public Encoder escaped(Bytes value) {
    makeRoom(value.length() + 2);
    var array = value.array();
    int from = value.offset();
    int end = from + value.length();
    for (int at = from; at < end; at++) {
      if (array[at] == 0) {
        raw(Bytes.of(array, from, at + 1 - from)).octet(ESCAPED_ZERO);
        from = at + 1;
      }
    }
    return raw(Bytes.of(array, from, end - from)).octet(0).octet(ESCAPED_END);
  }

  /** A number by its exact value, so that 7, 7.0 and 0.7e1 are the same bytes. */
  public Encoder decimal(BigDecimal value) {
    if (value.signum() == 0) {
      return octet(ZERO);
    }
    var digits = value.unscaledValue().abs().toString();
    long exponent = (long) digits.length() - value.scale();
    int significant = digits.length();
    while (digits.charAt(significant - 1) == '0') {
      significant--;
    }
    // Inverting every byte of the magnitude reverses its order.
    long invert = value.signum() < 0 ? -1 : 0;
    octet(value.signum() < 0 ? NEGATIVE : POSITIVE);
    bigEndian(exponent ^ Long.MIN_VALUE ^ invert, Long.BYTES);
    for (int at = 0; at < significant; at++) {
      octet(digits.charAt(at) ^ (int) invert);
    }
    return octet((int) invert);
  }

  /** Ends the encoding with a CRC-32C of all before it. */
  public Encoder checksum() {
    return bigEndian(checksumOf(Bytes.of(buffer, 0, length)), Integer.BYTES);
  }

  /** The encoding, which shares the buffer: write no more after this. */
  public Bytes toBytes() {
    return Bytes.of(buffer, 0, length);
  }

  public byte[] toArray() {
    return toBytes().toArray();
  }

  static long checksumOf(Bytes bytes) {
    var crc = new CRC32C();
    crc.update(bytes.array(), bytes.offset(), bytes.length());
    return crc.getValue();
  }

  private void makeRoom(int more) {
    if (more > buffer.length - length) {
      buffer = Arrays.copyOf(buffer, Math.max(length + more, 2 * buffer.length));
    }
  }
}
