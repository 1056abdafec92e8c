package dev.skerry.engine.store;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import org.rocksdb.Slice;
import org.rocksdb.Snapshot;
import org.rocksdb.Status;

/** A bounded RocksDB iterator, which has long runs of tombstones compacted when it meets them. */
final class StoreCursor implements Cursor<byte[], byte[]> {
  private static final int MANY_TOMBSTONES = 2000;

  private final Database database;
  private final Span span;
  private final boolean descending;
  private final Slice lowerBound;
  private final Slice upperBound;
  private final ReadOptions options;
  private RocksIterator iterator;
  private byte @Nullable [] key;
  private boolean ended;

  StoreCursor(Database database, Snapshot snapshot, Span span, boolean descending) {
    this.database = database;
    this.span = span;
    this.descending = descending;
    ended = span.isEmpty();
    lowerBound = new Slice(span.from().toArray());
    upperBound = new Slice(span.until().toArray());
    options =
        new ReadOptions()
            .setSnapshot(snapshot)
            .setIterateLowerBound(lowerBound)
            .setIterateUpperBound(upperBound)
            .setMaxSkippableInternalKeys(MANY_TOMBSTONES);
    iterator = newIterator();
  }

  @Override
  public boolean next() {
    if (ended) {
      return false;
    }
    step();
    if (!iterator.isValid() && gaveUpOnTombstones()) {
      crossTombstones();
    }
    ended = !iterator.isValid();
    key = ended ? null : iterator.key();
    return !ended;
  }

  private void step() {
    if (key == null && descending) {
      iterator.seekToLast();
    } else if (key == null) {
      iterator.seekToFirst();
    } else if (descending) {
      iterator.prev();
    } else {
      iterator.next();
    }
  }

  /** Repeats the step with no limit on what it skips, which then holds for the rest of the scan. */
  private void crossTombstones() {
    iterator.close();
    options.setMaxSkippableInternalKeys(0);
    iterator = newIterator();
    if (key != null) {
      iterator.seek(key);
    }
    step();
    if (!iterator.isValid() && gaveUpOnTombstones()) {
      throw new IllegalStateException("an iterator with no limit gave up");
    }
    var before = key == null ? (descending ? span.until() : span.from()) : Bytes.of(key);
    var after =
        iterator.isValid() ? Bytes.of(iterator.key()) : (descending ? span.from() : span.until());
    database.compactor.tombstones(descending ? new Span(after, before) : new Span(before, after));
  }

  /** Throws if the iterator stopped on an error, which must never pass for the end of the rows. */
  private boolean gaveUpOnTombstones() {
    try {
      iterator.status();
      return false;
    } catch (RocksDBException e) {
      if (e.getStatus() != null && e.getStatus().getCode() == Status.Code.Incomplete) {
        return true;
      }
      throw Database.readFailure(e);
    }
  }

  private RocksIterator newIterator() {
    return database.rocks.newIterator(database.familyOf(span.from().toArray()), options);
  }

  @Override
  public byte[] key() {
    return requireNonNull(key);
  }

  @Override
  public byte[] value() {
    requireNonNull(key); // RocksDB would crash the process.
    return iterator.value();
  }

  @Override
  public void close() {
    iterator.close();
    options.close();
    lowerBound.close();
    upperBound.close();
  }
}
