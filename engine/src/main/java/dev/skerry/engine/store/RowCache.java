package dev.skerry.engine.store;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The newest value of rows that were read lately, and the absence of those that were missing. Any
 * thread may use it.
 *
 * <p>Rows are packed into a few large arrays. A map of objects, rewritten at the rate of writes,
 * cost the writer a cache miss per pointer and the collector a tenth of the machine.
 */
final class RowCache {
  static final int MAX_ROW_BYTES = 32 * 1024;

  private static final int STRIPE_BITS = 4;

  private final RowRing[] stripes = new RowRing[1 << STRIPE_BITS];
  private volatile long appliedRevision;

  RowCache(long capacityBytes) {
    Arrays.setAll(stripes, _ -> new RowRing(capacityBytes / stripes.length));
  }

  /** The row at a published revision, {@link Effects#DELETED} if absent, or null if not known. */
  byte @Nullable [] get(byte[] key, long revision) {
    long hash = hash(key);
    var stripe = stripeOf(hash);
    synchronized (stripe) {
      return stripe.get(hash, key, revision);
    }
  }

  /** Keeps what was read at a revision, unless a later batch may have changed it. */
  void offer(byte[] key, byte[] value, long revision) {
    if (!fits(key, value) || Database.isLog(key)) {
      return;
    }
    long hash = hash(key);
    var stripe = stripeOf(hash);
    synchronized (stripe) {
      // A batch that passes this check unseen has yet to take this lock, and will replace the row.
      if (revision >= appliedRevision) {
        stripe.put(hash, key, value, revision);
      }
    }
  }

  /** Must run before the batch's revision is published. */
  void apply(Batch batch) {
    long revision = batch.position().revision();
    appliedRevision = revision;
    batch
        .effects()
        .rows()
        .forEach(
            (key, value) -> {
              if (Database.isLog(key)) {
                return;
              }
              long hash = hash(key);
              var stripe = stripeOf(hash);
              synchronized (stripe) {
                stripe.replace(hash, key, fits(key, value) ? value : null, revision);
              }
            });
  }

  private static boolean fits(byte[] key, byte[] value) {
    return key.length + value.length <= MAX_ROW_BYTES;
  }

  private static long hash(byte[] key) {
    long spread = Arrays.hashCode(key) * 0x9E3779B97F4A7C15L;
    return spread ^ (spread >>> 32);
  }

  private RowRing stripeOf(long hash) {
    return stripes[(int) (hash >>> (Long.SIZE - STRIPE_BITS))];
  }
}
