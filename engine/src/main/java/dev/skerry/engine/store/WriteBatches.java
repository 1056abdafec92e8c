package dev.skerry.engine.store;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.rocksdb.WriteBatch;

/**
 * Spells a batch in RocksDB's serialised form, which is also the format of its write-ahead log and
 * so does not change. It crosses into native code once, where a call per row took a microsecond.
 */
final class WriteBatches {
  // Record types. Those "in a family" are followed by the family's id.
  private static final byte PUT_IN_FAMILY = 0x5;
  private static final byte DELETE_IN_FAMILY = 0x4;
  private static final byte DELETE_RANGE_IN_FAMILY = 0xE;

  private static final int HEADER_BYTES = 12;

  private final ByteBuffer out;
  private final byte logFamilyId;

  private WriteBatches(int capacity, int logFamilyId) {
    out = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN);
    this.logFamilyId = (byte) Objects.checkIndex(logFamilyId, 0x80); // A varint of one byte.
  }

  /** The effects, and one more row. */
  static WriteBatch of(Effects effects, byte[] extraKey, byte[] extraValue, int logFamilyId) {
    int size = HEADER_BYTES + rowBytes(extraKey, extraValue);
    for (var row : effects.rows().entrySet()) {
      size += rowBytes(row.getKey(), row.getValue());
    }
    for (var span : effects.reclaimed()) {
      size += rowBytes(span.from().toArray(), span.until().toArray());
    }
    var batch = new WriteBatches(size, logFamilyId);
    batch.out.putLong(0).putInt(1 + effects.rows().size() + effects.reclaimed().size());
    batch.row(extraKey, extraValue);
    effects.rows().forEach(batch::row);
    for (var span : effects.reclaimed()) {
      batch.record(DELETE_RANGE_IN_FAMILY, span.from().toArray()).sized(span.until().toArray());
    }
    return new WriteBatch(batch.out.array());
  }

  private static int rowBytes(byte[] key, byte[] value) {
    return 2 + sizedBytes(key) + (Effects.isDeleted(value) ? 0 : sizedBytes(value));
  }

  private static int sizedBytes(byte[] bytes) {
    return Math.ceilDiv(Integer.SIZE - Integer.numberOfLeadingZeros(bytes.length | 1), 7)
        + bytes.length;
  }

  private void row(byte[] key, byte[] value) {
    if (Effects.isDeleted(value)) {
      record(DELETE_IN_FAMILY, key);
    } else {
      record(PUT_IN_FAMILY, key).sized(value);
    }
  }

  private WriteBatches record(byte type, byte[] key) {
    out.put(type).put(Database.isLog(key) ? logFamilyId : 0);
    return sized(key);
  }

  private WriteBatches sized(byte[] bytes) {
    varint(bytes.length);
    out.put(bytes);
    return this;
  }

  private void varint(int value) {
    for (; value >= 0x80; value >>>= 7) {
      out.put((byte) (value | 0x80));
    }
    out.put((byte) value);
  }
}
