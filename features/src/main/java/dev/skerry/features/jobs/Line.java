package dev.skerry.features.jobs;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A sorted set of jobs that is mostly taken from its front. The first few entries share one row, so
 * finding the first is a point read, and an entry that jumps the line never makes a later search
 * cross the tombstones of all that went before. The others have a row each.
 *
 * <p>An entry is a sequence, after a time if the line is timed, in 8 bytes each.
 */
record Line(Bytes name, boolean timed) {
  private static final int FRONT_BYTES = 1024;

  /** No row of the rest is below {@code floor}, which is empty if there is no such row. */
  record Front(Bytes floor, Bytes entries) {
    static final Front EMPTY = new Front(Bytes.EMPTY, Bytes.EMPTY);

    boolean covers(Bytes entry) {
      return floor.isEmpty() || entry.compareTo(floor) < 0;
    }
  }

  static final KeySpace<Bytes, Front> FRONTS =
      new KeySpace<>(
          33,
          KeySpace.Kind.UNMETERED,
          Codec.RAW,
          new Codec<>(
              (out, front) -> out.sized(front.floor).raw(front.entries),
              in -> new Front(in.sized(), in.rest())));

  /** By the line's name, which delimits itself, and the entry. */
  static final KeySpace<Bytes, Codec.Only> REST =
      new KeySpace<>(34, KeySpace.Kind.UNMETERED, Codec.RAW, Codec.ONLY);

  static Bytes entry(long sequence) {
    return new Encoder(Long.BYTES).bigEndian(sequence, Long.BYTES).toBytes();
  }

  static Bytes entry(long time, long sequence) {
    return new Encoder(2 * Long.BYTES)
        .bigEndian(time, Long.BYTES)
        .bigEndian(sequence, Long.BYTES)
        .toBytes();
  }

  static long timeOf(Bytes entry) {
    return new Decoder(entry).bigEndian(Long.BYTES);
  }

  static long sequenceOf(Bytes entry) {
    return timeOf(entry.slice(entry.length() - Long.BYTES, entry.length()));
  }

  @Nullable Bytes first(Rows rows) {
    var entries = front(rows).entries;
    return entries.isEmpty() ? null : entries.slice(0, width());
  }

  void add(Txn txn, Bytes entry) {
    var front = front(txn);
    if (!front.covers(entry)) {
      txn.put(REST, name.concat(entry), Codec.Only.ROW);
      return;
    }
    int at = positionOf(entry, front.entries);
    var grown =
        front.entries.slice(0, at).concat(entry, front.entries.slice(at, front.entries.length()));

    if (grown.length() <= FRONT_BYTES) {
      txn.put(FRONTS, name, new Front(front.floor, grown));
    } else {
      var displaced = grown.slice(FRONT_BYTES, grown.length());
      txn.put(REST, name.concat(displaced), Codec.Only.ROW);
      txn.put(FRONTS, name, new Front(displaced, grown.slice(0, FRONT_BYTES)));
    }
  }

  /** The entry must be there. Returns whether any other is. */
  boolean remove(Txn txn, Bytes entry) {
    var front = front(txn);
    if (!front.covers(entry)) {
      txn.delete(REST, name.concat(entry));
      return true;
    }
    int at = positionOf(entry, front.entries);
    var kept =
        front
            .entries
            .slice(0, at)
            .concat(front.entries.slice(at + width(), front.entries.length()));
    var next =
        kept.isEmpty() && !front.floor.isEmpty()
            ? refill(txn, front.floor)
            : new Front(front.floor, kept);
    if (next.entries.isEmpty()) {
      txn.delete(FRONTS, name);
    } else {
      txn.put(FRONTS, name, next);
    }
    return !next.entries.isEmpty();
  }

  private Front refill(Txn txn, Bytes floor) {
    var entries = new Encoder(FRONT_BYTES);
    try (var rest = restFrom(txn, floor)) {
      while (rest.next()) {
        var key = rest.key();
        if (entries.length() == FRONT_BYTES) {
          return new Front(entryIn(key), entries.toBytes());
        }
        entries.raw(entryIn(key));
        txn.delete(REST, key);
      }
    }
    return new Front(Bytes.EMPTY, entries.toBytes());
  }

  /** Offers the entries from one on, until one is declined. */
  void scan(Rows rows, Bytes from, Predicate<Bytes> reader) {
    var front = front(rows);
    for (int at = positionOf(from, front.entries); at < front.entries.length(); at += width()) {
      if (!reader.test(front.entries.slice(at, at + width()))) {
        return;
      }
    }
    if (!front.floor.isEmpty()) {
      try (var rest = restFrom(rows, front.covers(from) ? front.floor : from)) {
        for (boolean wanted = true; wanted && rest.next(); ) {
          wanted = reader.test(entryIn(rest.key()));
        }
      }
    }
  }

  private Cursor<Bytes, Codec.Only> restFrom(Rows rows, Bytes entry) {
    return rows.scan(REST, Range.of(name.concat(entry), name.prefixEnd()));
  }

  private Bytes entryIn(Bytes key) {
    return key.slice(name.length(), key.length());
  }

  private Front front(Rows rows) {
    return rows.get(FRONTS, name).orElse(Front.EMPTY);
  }

  /** Where the entry is, or would go. */
  private int positionOf(Bytes entry, Bytes entries) {
    int low = 0;
    for (int high = entries.length() / width(); low < high; ) {
      int middle = (low + high) >>> 1;
      if (entries.slice(middle * width(), (middle + 1) * width()).compareTo(entry) < 0) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low * width();
  }

  private int width() {
    return timed ? 2 * Long.BYTES : Long.BYTES;
  }
}
