package dev.skerry.features.cache;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/**
 * Runs of bytes behind a table of offsets, so that a stored list is searched without being decoded.
 * The table has two bytes for the start of each run and for the end, which limits it all to 64 KiB.
 */
final class PackedList extends AbstractList<Bytes> implements RandomAccess {
  private final Bytes packed;

  PackedList(Bytes packed) {
    this.packed = packed;
  }

  static PackedList of(List<Bytes> runs) {
    int offset = Short.BYTES * (runs.size() + 1);
    int length = offset;
    for (var run : runs) {
      length += run.length();
    }
    var out = new Encoder(Objects.checkIndex(length, 1 << Short.SIZE));
    out.bigEndian(offset, Short.BYTES);
    for (var run : runs) {
      offset += run.length();
      out.bigEndian(offset, Short.BYTES);
    }
    runs.forEach(out::raw);
    return new PackedList(out.toBytes());
  }

  Bytes bytes() {
    return packed;
  }

  PackedList with(int index, Bytes run) {
    var runs = new ArrayList<>(this);
    runs.add(index, run);
    return of(runs);
  }

  PackedList without(int index) {
    var runs = new ArrayList<>(this);
    runs.remove(index);
    return of(runs);
  }

  @Override
  public int size() {
    return offset(0) / Short.BYTES - 1;
  }

  @Override
  public Bytes get(int index) {
    return packed.slice(offset(Objects.checkIndex(index, size())), offset(index + 1));
  }

  private int offset(int index) {
    int at = packed.offset() + Short.BYTES * index;
    return (Byte.toUnsignedInt(packed.array()[at]) << Byte.SIZE)
        | Byte.toUnsignedInt(packed.array()[at + 1]);
  }
}
