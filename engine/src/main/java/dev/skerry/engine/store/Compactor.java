package dev.skerry.engine.store;

import dev.skerry.engine.Span;
import dev.skerry.engine.codec.Bytes;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.rocksdb.CompactRangeOptions;
import org.rocksdb.CompactRangeOptions.BottommostLevelCompaction;
import org.rocksdb.RocksDBException;
import org.rocksdb.SizeApproximationFlag;
import org.rocksdb.Slice;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts ranges that hold only dead rows. RocksDB would get to them when later writes push it to,
 * which on a quiet server is never.
 */
final class Compactor {
  private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);
  private static final long WORTH_RECLAIMING_BYTES = 8 << 20;
  private static final int MAX_WAITING = 64;
  private static final long QUIET_NANOS = TimeUnit.SECONDS.toNanos(2);

  /** A compaction keeps whatever an open view can see. */
  private static final long OLD_VIEWS_CLOSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

  private final Database database;
  private final ScheduledExecutorService thread =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().name("skerry-compactor").daemon().factory());

  private final Set<Span> tombstoneRuns = new LinkedHashSet<>();

  /** Reclaimed ranges by their end, so that the next trim of a journal extends the last. */
  private final LinkedHashMap<Bytes, Span> reclaimed = new LinkedHashMap<>();

  private final DeletedRows deleted = new DeletedRows();
  private long lastWriteNanos;
  private boolean unjudgedDeletes;
  private boolean deletesAreDue;
  private boolean spaceIsUrgent;
  private long tombstoneRunsMet;
  private boolean scheduled;
  private boolean unseenReclaims;
  private long restUntilNanos = System.nanoTime();

  Compactor(Database database) {
    this.database = database;
  }

  synchronized long tombstoneRunsMet() {
    return tombstoneRunsMet;
  }

  synchronized void tombstones(Span span) {
    tombstoneRunsMet++;
    if (tombstoneRuns.size() < MAX_WAITING) {
      tombstoneRuns.add(span);
    }
    wake();
  }

  synchronized void applied(Effects effects) {
    deleted.add(effects);
    effects.reclaimed().forEach(this::reclaimed);
    lastWriteNanos = System.nanoTime();
    unjudgedDeletes = !deleted.isEmpty();
  }

  /** Called at intervals. While writes go on, they bring about compactions of their own. */
  synchronized void freeDeletedRows(boolean diskIsFull) {
    spaceIsUrgent = diskIsFull;
    boolean quiet = System.nanoTime() - lastWriteNanos > QUIET_NANOS;
    if (diskIsFull ? !deleted.isEmpty() : quiet && unjudgedDeletes) {
      deletesAreDue = true;
      wake();
    }
  }

  private void reclaimed(Span span) {
    var earlier = reclaimed.remove(span.from());
    reclaimed.put(span.until(), earlier == null ? span : new Span(earlier.from(), span.until()));
    if (reclaimed.size() > MAX_WAITING) {
      reclaimed.pollFirstEntry();
    }
    unseenReclaims = true;
    wake();
  }

  private void wake() {
    if (!scheduled && !thread.isShutdown()) {
      scheduled = true;
      long delay = Math.max(restUntilNanos - System.nanoTime(), OLD_VIEWS_CLOSE_NANOS);
      var _ = thread.schedule(this::run, delay, TimeUnit.NANOSECONDS);
    }
  }

  private void run() {
    long started = System.nanoTime();
    for (var span : takeWork()) {
      try (var options = new CompactRangeOptions()) {
        options
            .setExclusiveManualCompaction(false)
            .setBottommostLevelCompaction(BottommostLevelCompaction.kForceOptimized);
        var from = span.from().toArray();
        database.rocks.compactRange(database.familyOf(from), from, span.until().toArray(), options);
      } catch (RocksDBException e) {
        LOG.debug("A compaction of dead rows was given up", e);
      }
    }
    rest(System.nanoTime() - started);
  }

  private synchronized List<Span> takeWork() {
    unseenReclaims = false;
    var work = new ArrayList<>(tombstoneRuns);
    for (var span : List.copyOf(reclaimed.values())) {
      if (sizeOf(span) >= WORTH_RECLAIMING_BYTES) {
        work.add(reclaimed.remove(span.until()));
      }
    }
    if (deletesAreDue) {
      deletesAreDue = false;
      unjudgedDeletes = false;
      work.addAll(deleted.take(area -> spaceIsUrgent || isWorthCompacting(area)));
    }
    return work;
  }

  /** Only if a good share is dead, so that a few scattered deletes never rewrite everything. */
  private boolean isWorthCompacting(DeletedRows.Area area) {
    long rows = database.property("rocksdb.estimate-num-keys") + area.count();
    long freed = area.count() * (database.tableBytes() / rows);
    return freed >= Math.max(WORTH_RECLAIMING_BYTES, sizeOf(area.span()) / 4);
  }

  /** Leaves most of the disk's time to others, however often this is asked. */
  private synchronized void rest(long workedNanos) {
    // Scans that ran meanwhile reported what is now gone; one that still suffers will ask again.
    tombstoneRuns.clear();
    restUntilNanos = System.nanoTime() + Math.max(4 * workedNanos, TimeUnit.SECONDS.toNanos(1));
    scheduled = false;
    if (unseenReclaims) {
      wake();
    }
  }

  private long sizeOf(Span span) {
    var from = span.from().toArray();
    try (var start = new Slice(from);
        var end = new Slice(span.until().toArray())) {
      return database
          .rocks
          .getApproximateSizes(
              database.familyOf(from),
              List.of(new org.rocksdb.Range(start, end)),
              SizeApproximationFlag.INCLUDE_FILES)[0];
    }
  }

  void close() {
    synchronized (this) {
      thread.shutdownNow();
    }
    thread.close();
  }
}
