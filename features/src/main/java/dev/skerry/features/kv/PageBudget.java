package dev.skerry.features.kv;

/** Decides where a page ends: at its limit, or before its keys and values would pass 1 MiB. */
final class PageBudget {
  private final int limit;
  private int entries;
  private long bytes;

  PageBudget(int limit) {
    this.limit = limit;
  }

  boolean admits(long entryBytes) {
    bytes += entryBytes;
    return ++entries == 1 || (entries <= limit && bytes <= KeyLimits.PAGE_BYTES);
  }
}
