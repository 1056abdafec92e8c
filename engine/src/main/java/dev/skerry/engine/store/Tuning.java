package dev.skerry.engine.store;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.ArrayList;
import java.util.List;
import org.rocksdb.BlockBasedTableConfig;
import org.rocksdb.BloomFilter;
import org.rocksdb.Cache;
import org.rocksdb.ColumnFamilyDescriptor;
import org.rocksdb.ColumnFamilyOptions;
import org.rocksdb.CompressionType;
import org.rocksdb.DBOptions;
import org.rocksdb.IndexType;
import org.rocksdb.InfoLogLevel;
import org.rocksdb.LRUCache;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksObject;
import org.rocksdb.WALRecoveryMode;

/** RocksDB's options, and the native objects behind them, which must outlive the database. */
final class Tuning implements AutoCloseable {
  private static final int KIB = 1024;
  private static final byte[] LOG_FAMILY = "log".getBytes(US_ASCII);

  private final List<RocksObject> owned = new ArrayList<>();
  private final StoreSettings settings;
  private final Cache blockCache;

  Tuning(StoreSettings settings) {
    RocksDB.loadLibrary();
    this.settings = settings;
    blockCache = own(new LRUCache(settings.cacheBytes() / 2, 4, false, 0.5));
  }

  DBOptions database(boolean create, WalCheck.Finding log) {
    return own(new DBOptions())
        .setCreateIfMissing(create)
        .setCreateMissingColumnFamilies(true)
        // The second silently drops all from the first bad record on, so that must be meant.
        .setWalRecoveryMode(
            log == WalCheck.Finding.WHOLE
                ? WALRecoveryMode.TolerateCorruptedTailRecords
                : WALRecoveryMode.PointInTimeRecovery)
        // The flush makes durable a last batch that was written, but not synced, before a crash.
        .setAvoidFlushDuringRecovery(false)
        .setAllowConcurrentMemtableWrite(false)
        .setMaxTotalWalSize(4 * settings.memtableBytes())
        .setMaxBackgroundJobs(Math.clamp(Runtime.getRuntime().availableProcessors() / 2, 2, 8))
        .setMaxOpenFiles(Store.MAX_OPEN_FILES)
        .setBytesPerSync(1024 * KIB)
        .setInfoLogLevel(InfoLogLevel.WARN_LEVEL)
        .setMaxLogFileSize(1024 * KIB)
        .setKeepLogFileNum(3)
        .setStatsDumpPeriodSec(0);
  }

  /** The family of rows, then that of logs. */
  List<ColumnFamilyDescriptor> families() {
    var rows =
        family(table().setFilterPolicy(own(new BloomFilter(10))).setPartitionFilters(true))
            // What a flush writes is soon rewritten, so it is not worth compressing.
            .setCompressionPerLevel(
                List.of(CompressionType.NO_COMPRESSION, CompressionType.LZ4_COMPRESSION))
            .setMemtablePrefixBloomSizeRatio(0.02)
            .setMemtableWholeKeyFiltering(true)
            // Large values live in files of their own, which compactions need not rewrite.
            .setEnableBlobFiles(true)
            .setMinBlobSize(16 * KIB)
            .setBlobCompressionType(CompressionType.LZ4_COMPRESSION)
            .setEnableBlobGarbageCollection(true)
            .setBlobGarbageCollectionForceThreshold(0.5);
    var logs = family(table().setBlockSize(32 * KIB));
    return List.of(
        new ColumnFamilyDescriptor(RocksDB.DEFAULT_COLUMN_FAMILY, rows),
        new ColumnFamilyDescriptor(LOG_FAMILY, logs));
  }

  private ColumnFamilyOptions family(BlockBasedTableConfig table) {
    return own(new ColumnFamilyOptions())
        .setTableFormatConfig(table)
        .setWriteBufferSize(settings.memtableBytes())
        .setMemtableMaxRangeDeletions(1000)
        .setCompressionType(CompressionType.LZ4_COMPRESSION);
  }

  /** Indexes and filters are split and kept in the cache, so memory does not follow the data. */
  private BlockBasedTableConfig table() {
    return new BlockBasedTableConfig()
        .setBlockCache(blockCache)
        .setIndexType(IndexType.kTwoLevelIndexSearch)
        .setCacheIndexAndFilterBlocks(true)
        .setPinL0FilterAndIndexBlocksInCache(true);
  }

  private <T extends RocksObject> T own(T object) {
    owned.add(object);
    return object;
  }

  @Override
  public void close() {
    owned.reversed().forEach(RocksObject::close);
  }
}
