package dev.skerry.engine.store;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.Span;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.rocksdb.ReadOptions;
import org.rocksdb.RocksDBException;
import org.rocksdb.Snapshot;

/** The store as one batch left it. Any thread may read it; each who pins it closes it once. */
public final class View implements StoredRows, AutoCloseable {
  private final Database database;
  private final Position position;
  private final Snapshot snapshot;
  private final ReadOptions options;
  private final AtomicInteger pins = new AtomicInteger(1);

  /** No write may come between reaching the position and this call. */
  View(Database database, Position position) {
    this.database = database;
    this.position = position;
    database.viewOpened();
    snapshot = database.rocks.getSnapshot();
    options = new ReadOptions().setSnapshot(snapshot);
  }

  public Position position() {
    return position;
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    var value = getCached(key);
    if (value == null) {
      try {
        value = database.rocks.get(database.familyOf(key), options, key);
      } catch (RocksDBException e) {
        throw Database.readFailure(e);
      }
      database.cache.offer(key, value == null ? Effects.DELETED : value, position.revision());
    }
    return Effects.isDeleted(value) ? null : value;
  }

  /**
   * Never blocks: the row, {@link Effects#DELETED} if it is absent, or null if it is not cached.
   */
  public byte @Nullable [] getCached(byte[] key) {
    return database.cache.get(key, position.revision());
  }

  @Override
  public Cursor<byte[], byte[]> scan(Span span, boolean descending) {
    return new StoreCursor(database, snapshot, span, descending);
  }

  /** About what the write-ahead log holds, and so the space that a reopening needs. */
  public long unflushedBytes() {
    return database.property("rocksdb.cur-size-all-mem-tables");
  }

  public long tableBytes() {
    return database.tableBytes();
  }

  public long pendingCompactionBytes() {
    return database.property("rocksdb.estimate-pending-compaction-bytes");
  }

  /** How often a scan has had to cross a long run of deleted rows, since the store was opened. */
  public long tombstoneRuns() {
    return database.compactor.tombstoneRunsMet();
  }

  void freeDeletedRows(boolean diskIsFull) {
    database.compactor.freeDeletedRows(diskIsFull);
  }

  boolean tryPin() {
    return pins.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0;
  }

  @Override
  public void close() {
    if (pins.decrementAndGet() == 0) {
      options.close();
      database.rocks.releaseSnapshot(snapshot);
      database.viewClosed();
    }
  }
}
