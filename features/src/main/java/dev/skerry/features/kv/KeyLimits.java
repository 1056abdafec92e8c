package dev.skerry.features.kv;

/** The sizes that clients of the key-value API depend on. */
public final class KeyLimits {
  public static final int KEY_BYTES = 65_527;
  public static final int VALUE_BYTES = 16 << 20;

  /** The keys and values of one batch. Any one legal put fits. */
  public static final int BATCH_BYTES = VALUE_BYTES + (64 << 10);

  /** The keys and values of one page of a scan or the feed, though its first entry always fits. */
  public static final int PAGE_BYTES = 1 << 20;

  private KeyLimits() {}
}
