package dev.skerry.engine.store;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Scope;
import dev.skerry.engine.codec.Codec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Phaser;
import org.rocksdb.ColumnFamilyHandle;
import org.rocksdb.FlushOptions;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.Status;
import org.rocksdb.WriteOptions;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One opening of a RocksDB folder. A {@link Store} goes through several if writes fail. */
final class Database {
  private static final int MEMTABLE_ROWS = 250_000;
  private static final Logger LOG = LoggerFactory.getLogger(Database.class);

  static final KeySpace<Codec.Only, Position> POSITION =
      new KeySpace<>(1, KeySpace.Kind.SHARED, Codec.ONLY, Position.CODEC);
  private static final byte[] POSITION_KEY = POSITION.encodeKey(Scope.SHARD, Codec.Only.ROW);

  final RocksDB rocks;
  final RowCache cache;
  final Compactor compactor = new Compactor(this);
  private final List<ColumnFamilyHandle> families = new ArrayList<>();
  private final Tuning tuning;
  private final WriteOptions synced;

  /** Counts the views that are open, and the store's own hold. */
  private final Phaser users = new Phaser(1);

  private int uncheckedRows;

  private Database(StoreSettings settings, boolean writable, boolean create, WalCheck.Finding log)
      throws RocksDBException {
    var folder = settings.folder().toString();
    tuning = new Tuning(settings);
    try {
      var options = tuning.database(create, log);
      rocks =
          writable
              ? RocksDB.open(options, folder, tuning.families(), families)
              : RocksDB.openReadOnly(options, folder, tuning.families(), families);
    } catch (RocksDBException e) {
      tuning.close();
      throw e;
    }
    synced = new WriteOptions().setSync(true);
    cache = new RowCache(settings.cacheBytes() / 2);
  }

  static Database open(StoreSettings settings, boolean writable) {
    Database database;
    WalCheck.Finding log;
    try {
      boolean create = !holdsData(settings.folder());
      log = WalCheck.inspect(settings.folder());
      if (log == WalCheck.Finding.DAMAGED && !(settings.salvage() && writable)) {
        throw new StoreException(
            ("the write-ahead log in %s is damaged, and holds acknowledged writes after the damage."
                 + " Restore a copy of the folder, or start with --salvage to give those writes up")
                .formatted(settings.folder()));
      }
      database = new Database(settings, writable, create, log);
    } catch (IOException e) {
      throw new StoreException("cannot use " + settings.folder() + ": " + e, e);
    } catch (RocksDBException e) {
      throw new StoreException(explain(settings.folder(), e), e);
    }
    try {
      database.checkIdentity(writable);
      if (log == WalCheck.Finding.DAMAGED) {
        database.takeNewId();
      }
      return database;
    } catch (RuntimeException e) {
      database.close();
      throw e;
    }
  }

  /** A folder that has lost its CURRENT file must not be taken for a new one and overwritten. */
  private static boolean holdsData(Path folder) throws IOException {
    try (var files = Files.newDirectoryStream(Files.createDirectories(folder), "*.{sst,log}")) {
      return files.iterator().hasNext();
    }
  }

  private static String explain(Path folder, RocksDBException e) {
    if (e.getStatus() != null && e.getStatus().getCode() == Status.Code.Corruption) {
      return "the data in %s is damaged (%s); restore a copy of the folder"
          .formatted(folder, e.getMessage());
    }
    return "cannot open %s: %s".formatted(folder, e.getMessage());
  }

  private void checkIdentity(boolean writable) {
    try {
      var stored = rocks.get(Identity.KEY);
      if (stored != null) {
        var identity = Identity.SPACE.values().decode(stored);
        if (!identity.equals(Identity.CURRENT)) {
          throw new StoreException("expected " + Identity.CURRENT + ", but found " + identity);
        }
      } else if (rocks.getLatestSequenceNumber() > 0) {
        throw new StoreException(rocks.getName() + " holds a database that is not Skerry's");
      } else if (writable) {
        rocks.put(synced, Identity.KEY, Identity.SPACE.values().encode(Identity.CURRENT));
      }
    } catch (RocksDBException e) {
      throw new StoreException(explain(Path.of(rocks.getName()), e), e);
    }
  }

  /** The lost commits' sequences will be given out again, so no earlier cursor may be accepted. */
  private void takeNewId() {
    var kept = readPosition();
    LOG.warn("Salvaged the commits up to revision {}; any later ones are lost", kept.revision());
    if (!kept.equals(Position.ORIGIN)) {
      var renamed =
          new Position(
              UUID.randomUUID(), kept.epoch(), kept.revision(), kept.sequence(), kept.time());
      write(Batch.after(kept, renamed, new Effects()));
    }
  }

  Position readPosition() {
    try {
      var stored = rocks.get(POSITION_KEY);
      return stored == null ? Position.ORIGIN : Position.CODEC.decode(stored);
    } catch (RocksDBException e) {
      throw new StoreException(explain(Path.of(rocks.getName()), e), e);
    }
  }

  static boolean isLog(byte[] key) {
    return Byte.toUnsignedInt(key[0]) >= KeySpace.FIRST_LOG_ID;
  }

  ColumnFamilyHandle familyOf(byte[] key) {
    return families.get(isLog(key) ? 1 : 0);
  }

  /** Writes the batch and its position together, and syncs them. */
  void write(Batch batch) {
    var position = Position.CODEC.encode(batch.position());
    try (var write =
        WriteBatches.of(batch.effects(), POSITION_KEY, position, families.get(1).getID())) {
      keepMemtableShallow(batch.effects().rows().size());
      rocks.write(synced, write);
    } catch (RocksDBException e) {
      throw new StoreException("a write failed: " + e.getMessage(), e);
    }
    cache.apply(batch);
    compactor.applied(batch.effects());
  }

  /**
   * An insert costs more as the memtable gains rows, so one of tiny rows is flushed before it is
   * full.
   */
  private void keepMemtableShallow(int newRows) throws RocksDBException {
    uncheckedRows += newRows;
    if (uncheckedRows < MEMTABLE_ROWS / 16) {
      return;
    }
    uncheckedRows = 0;
    if (rocks.getLongProperty("rocksdb.num-entries-active-mem-table") > MEMTABLE_ROWS
        && rocks.getLongProperty("rocksdb.num-immutable-mem-table") == 0) {
      // Refusing a stall would mean waiting here, and there is at most the stall of any other
      // flush.
      try (var options = new FlushOptions().setWaitForFlush(false).setAllowWriteStall(true)) {
        rocks.flush(options);
      }
    }
  }

  long property(String name) {
    try {
      return rocks.getAggregatedLongProperty(name);
    } catch (RocksDBException e) {
      throw readFailure(e);
    }
  }

  long tableBytes() {
    return property("rocksdb.live-sst-files-size") + property("rocksdb.live-blob-file-size");
  }

  static Failure readFailure(RocksDBException cause) {
    LOG.error("A read failed: {}", cause.getMessage());
    return new Failure(Failure.Code.UNAVAILABLE, "storage could not be read");
  }

  /** Empties the write-ahead log, so that the next start has nothing to replay. */
  void flush() {
    try (var options = new FlushOptions()) {
      rocks.flush(options.setAllowWriteStall(true), families);
    } catch (RocksDBException e) {
      LOG.warn("The next start will replay the write-ahead log: {}", e.getMessage());
    }
  }

  void viewOpened() {
    users.register();
  }

  void viewClosed() {
    users.arriveAndDeregister();
  }

  /** Waits for the last view to be closed. */
  void close() {
    users.arriveAndAwaitAdvance();
    rocks.cancelAllBackgroundWork(false);
    compactor.close();
    synced.close();
    families.forEach(ColumnFamilyHandle::close);
    rocks.close();
    tuning.close();
  }
}
