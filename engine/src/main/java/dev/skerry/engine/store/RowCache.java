package dev.skerry.engine.store;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.skerry.engine.codec.Bytes;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** The newest value of rows that were read lately, and the absence of those that were missing. */
final class RowCache {
  private static final int MAX_ROW_BYTES = 32 * 1024;
  private static final int ENTRY_OVERHEAD_BYTES = 160;

  private static final class Entry {
    final byte[] value;
    final long since;

    Entry(byte[] value, long since) {
      this.value = value;
      this.since = since;
    }
  }

  private final Cache<Bytes, Entry> entries;
  private final ReentrantLock changes = new ReentrantLock();
  private long appliedRevision;

  RowCache(long capacityBytes) {
    entries =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(capacityBytes)
            .<Bytes, Entry>weigher(
                (key, entry) -> key.length() + entry.value.length + ENTRY_OVERHEAD_BYTES)
            .build();
  }

  /** The row at a published revision, {@link Effects#DELETED} if absent, or null if not known. */
  byte @Nullable [] get(byte[] key, long revision) {
    var entry = entries.getIfPresent(Bytes.of(key));
    return entry != null && entry.since <= revision ? entry.value : null;
  }

  /** Keeps what was read at a revision, unless a later batch may have changed it. */
  void offer(byte[] key, byte[] value, long revision) {
    if (fits(key, value) && changes.tryLock()) {
      try {
        if (revision >= appliedRevision) {
          entries.put(Bytes.of(key), new Entry(value, revision));
        }
      } finally {
        changes.unlock();
      }
    }
  }

  /** Must run before the batch's revision is published. */
  void apply(Batch batch) {
    long revision = batch.position().revision();
    changes.lock();
    try {
      appliedRevision = revision;
      batch
          .effects()
          .rows()
          .forEach(
              (key, value) -> {
                if (fits(key, value)) {
                  entries.asMap().replace(Bytes.of(key), new Entry(value, revision));
                } else {
                  entries.invalidate(Bytes.of(key));
                }
              });
    } finally {
      changes.unlock();
    }
  }

  private static boolean fits(byte[] key, byte[] value) {
    return key.length + value.length <= MAX_ROW_BYTES && !Database.isLog(key);
  }
}
