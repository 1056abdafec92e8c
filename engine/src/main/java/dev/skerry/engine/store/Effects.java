package dev.skerry.engine.store;

import dev.skerry.engine.Notice;
import dev.skerry.engine.Span;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a batch does. The writer fills it, and nobody changes it once the batch is sealed. */
public final class Effects {
  /** The value of a deleted row. Only {@link #isDeleted} tells it from an empty one. */
  public static final byte[] DELETED = new byte[0];

  private final NavigableMap<byte[], byte[]> rows = new TreeMap<>(Arrays::compareUnsigned);
  private final List<Span> reclaimed = new ArrayList<>();
  private final Set<Notice> notices = new LinkedHashSet<>();

  @SuppressWarnings("ReferenceEquality")
  public static boolean isDeleted(byte @Nullable [] value) {
    return value == DELETED;
  }

  /** The last write of each key, in key order. */
  public NavigableMap<byte[], byte[]> rows() {
    return rows;
  }

  public List<Span> reclaimed() {
    return reclaimed;
  }

  public Set<Notice> notices() {
    return notices;
  }

  public boolean holdsAtLeast(long bytes) {
    for (var row : rows.entrySet()) {
      bytes -= row.getKey().length + row.getValue().length;
      if (bytes <= 0) {
        return true;
      }
    }
    return false;
  }

  public boolean isEmpty() {
    return rows.isEmpty() && reclaimed.isEmpty() && notices.isEmpty();
  }
}
