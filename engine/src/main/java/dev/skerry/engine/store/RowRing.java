package dev.skerry.engine.store;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * A stripe of the {@link RowCache}: entries written round a ring, the newest over the oldest, and a
 * table that finds them. Nothing is ever unlinked; a slot is dead once the ring has lapped it. The
 * caller locks.
 */
final class RowRing {
  // An entry: the revision it holds from, three lengths, the key, then room for the value.
  private static final int KEY_LENGTH = 8;
  private static final int VALUE_LENGTH = 12;
  private static final int VALUE_ROOM = 16;
  private static final int HEADER = 20;
  private static final int ABSENT = -1;

  /** Versions and counters gain a byte now and then, which should not cost a new entry. */
  private static final int SPARE_ROOM = 4;

  // A slot: part of the hash, then the entry's position among all the bytes ever written.
  private static final int POSITION_BITS = 52;
  private static final long POSITION_MASK = (1L << POSITION_BITS) - 1;
  private static final int WAYS = 8;
  private static final int RING_BYTES_PER_SLOT = 96;

  private final int capacity;
  private final int buckets;
  private long[] slots = new long[0];
  private ByteBuffer ring = ByteBuffer.allocate(0);

  /** Where the next entry goes. It starts two laps in, so an unused slot is a dead one. */
  private long end;

  RowRing(long totalBytes) {
    long ringBytes = totalBytes * RING_BYTES_PER_SLOT / (RING_BYTES_PER_SLOT + Long.BYTES);
    capacity = Math.clamp(ringBytes, 2 * RowCache.MAX_ROW_BYTES, 1 << 30);
    buckets = capacity / RING_BYTES_PER_SLOT / WAYS;
    end = 2L * capacity;
  }

  byte @Nullable [] get(long hash, byte[] key, long revision) {
    int slot = find(hash, key);
    if (slot < 0) {
      return null;
    }
    int entry = offsetOf(slot);
    long since = ring.getLong(entry);
    if (since > revision) {
      return null;
    }
    int length = ring.getInt(entry + VALUE_LENGTH);
    int from = entry + HEADER + key.length;
    var value =
        length == ABSENT ? Effects.DELETED : Arrays.copyOfRange(ring.array(), from, from + length);
    // A row that is still being read is moved out of the way of the next lap.
    if (end - positionOf(slot) > capacity - capacity / 8) {
      append(slot, hash, key, value, since);
    }
    return value;
  }

  void put(long hash, byte[] key, byte[] value, long revision) {
    if (slots.length == 0) {
      slots = new long[buckets * WAYS];
    }
    if (find(hash, key) < 0) {
      append(oldestSlot(hash), hash, key, value, revision);
    }
  }

  /** Changes the row if it is here. Null forgets it. */
  void replace(long hash, byte[] key, byte @Nullable [] value, long revision) {
    int slot = find(hash, key);
    if (slot < 0) {
      return;
    }
    if (value == null) {
      slots[slot] = 0;
    } else if (value.length <= ring.getInt(offsetOf(slot) + VALUE_ROOM)) {
      setValue(offsetOf(slot), key, value, revision);
    } else {
      append(slot, hash, key, value, revision);
    }
  }

  private int find(long hash, byte[] key) {
    int first = firstSlot(hash);
    for (int slot = first; slot < Math.min(first + WAYS, slots.length); slot++) {
      if ((slots[slot] & ~POSITION_MASK) == tagOf(hash) && end - positionOf(slot) <= capacity) {
        int from = offsetOf(slot) + HEADER;
        int until = from + ring.getInt(offsetOf(slot) + KEY_LENGTH);
        if (Arrays.equals(ring.array(), from, until, key, 0, key.length)) {
          return slot;
        }
      }
    }
    return -1;
  }

  private int oldestSlot(long hash) {
    int first = firstSlot(hash);
    int oldest = first;
    for (int slot = first + 1; slot < first + WAYS; slot++) {
      oldest = positionOf(slot) < positionOf(oldest) ? slot : oldest;
    }
    return oldest;
  }

  private void append(int slot, long hash, byte[] key, byte[] value, long revision) {
    int room = value.length + SPARE_ROOM;
    int size = HEADER + key.length + room;
    if (end % capacity + size > capacity) {
      end += capacity - end % capacity; // An entry never wraps.
    }
    int entry = (int) (end % capacity);
    if (entry + size > ring.capacity()) {
      int grown = (int) Math.min(capacity, 4L * (entry + size));
      ring = ByteBuffer.wrap(Arrays.copyOf(ring.array(), grown)).order(ByteOrder.nativeOrder());
    }
    ring.putInt(entry + KEY_LENGTH, key.length).putInt(entry + VALUE_ROOM, room);
    System.arraycopy(key, 0, ring.array(), entry + HEADER, key.length);
    setValue(entry, key, value, revision);
    slots[slot] = tagOf(hash) | end;
    end += size;
  }

  private void setValue(int entry, byte[] key, byte[] value, long revision) {
    ring.putLong(entry, revision)
        .putInt(entry + VALUE_LENGTH, Effects.isDeleted(value) ? ABSENT : value.length);
    System.arraycopy(value, 0, ring.array(), entry + HEADER + key.length, value.length);
  }

  private int firstSlot(long hash) {
    return (int) (((hash & 0xFFFFFFFFL) * buckets) >>> Integer.SIZE) * WAYS;
  }

  private static long tagOf(long hash) {
    return (hash >>> Integer.SIZE) << POSITION_BITS;
  }

  private long positionOf(int slot) {
    return slots[slot] & POSITION_MASK;
  }

  private int offsetOf(int slot) {
    return (int) (positionOf(slot) % capacity);
  }
}
