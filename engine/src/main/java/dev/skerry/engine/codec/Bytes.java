package dev.skerry.engine.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A run of bytes that orders as unsigned. It shares its array, which nobody may change. */
public final class Bytes implements Comparable<Bytes> {
  public static final Bytes EMPTY = of(new byte[0]);

  private final byte[] array;
  private final int offset;
  private final int length;

  private Bytes(byte[] array, int offset, int length) {
    this.array = array;
    this.offset = offset;
    this.length = length;
  }

  public static Bytes of(byte[] array) {
    return new Bytes(array, 0, array.length);
  }

  public static Bytes of(byte[] array, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, array.length);
    return new Bytes(array, offset, length);
  }

  public static Bytes utf8(String text) {
    return of(text.getBytes(UTF_8));
  }

  public byte[] array() {
    return array;
  }

  public int offset() {
    return offset;
  }

  public int length() {
    return length;
  }

  public boolean isEmpty() {
    return length == 0;
  }

  /** Exactly these bytes; a copy only when they are part of a longer array. */
  public byte[] toArray() {
    return length == array.length ? array : Arrays.copyOfRange(array, offset, offset + length);
  }

  /** From one index up to another, sharing the array. */
  public Bytes slice(int from, int until) {
    Objects.checkFromToIndex(from, until, length);
    return new Bytes(array, offset + from, until - from);
  }

  /** The same bytes in an array of their own. */
  public Bytes copy() {
    return of(Arrays.copyOfRange(array, offset, offset + length));
  }

  public Bytes concat(Bytes... others) {
    int total = length;
    for (var other : others) {
      total += other.length;
    }
    var joined = new Encoder(total).raw(this);
    for (var other : others) {
      joined.raw(other);
    }
    return joined.toBytes();
  }

  /** These bytes as lower-case hexadecimal digits. */
  public Bytes hex() {
    return utf8(HexFormat.of().formatHex(array, offset, offset + length));
  }

  public boolean startsWith(Bytes prefix) {
    return length >= prefix.length && slice(0, prefix.length).equals(prefix);
  }

  /** The least run that is greater than this one. */
  public Bytes successor() {
    return of(Arrays.copyOf(toArray(), length + 1));
  }

  /** The least run that is greater than all that begin with this one, if there is such a run. */
  public @Nullable Bytes prefixEnd() {
    for (int last = length - 1; last >= 0; last--) {
      if (array[offset + last] != (byte) 0xFF) {
        var end = Arrays.copyOfRange(array, offset, offset + last + 1);
        end[last]++;
        return of(end);
      }
    }
    return null;
  }

  @Override
  public int compareTo(Bytes other) {
    return Arrays.compareUnsigned(
        array, offset, offset + length, other.array, other.offset, other.offset + other.length);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Bytes bytes && length == bytes.length && compareTo(bytes) == 0;
  }

  @Override
  public int hashCode() {
    int hash = 1;
    for (int at = offset; at < offset + length; at++) {
      hash = 31 * hash + array[at];
    }
    return hash;
  }

  /** The bytes read as UTF-8. */
  @Override
  public String toString() {
    return new String(array, offset, length, UTF_8);
  }
}
