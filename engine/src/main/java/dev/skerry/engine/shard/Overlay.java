package dev.skerry.engine.shard;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.Span;
import dev.skerry.engine.store.Effects;
import dev.skerry.engine.store.StoredRows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/**
 * The store as the writer sees it: under the batches that are not durable yet, newest on top. This
 * is the only place where the two are merged.
 */
final class Overlay implements StoredRows {
  private final List<Effects> layers;
  private final StoredRows store;

  /** The store may hold some of the layers already, which changes nothing. */
  Overlay(List<Effects> newestFirst, StoredRows store) {
    layers = newestFirst;
    this.store = store;
  }

  @Override
  public byte @Nullable [] get(byte[] key) {
    for (var layer : layers) {
      var value = layer.rows().get(key);
      if (value != null) {
        return Effects.isDeleted(value) ? null : value;
      }
    }
    return store.get(key);
  }

  @Override
  public Cursor<byte[], byte[]> scan(Span span, boolean descending) {
    var below = store.scan(span, descending);
    return span.isEmpty() ? below : new Merge(below, span, descending);
  }

  /** Looks the layers up afresh at each step, so a command may write while it scans. */
  private final class Merge implements Cursor<byte[], byte[]> {
    private final Cursor<byte[], byte[]> below;
    private final List<NavigableMap<byte[], byte[]>> above = new ArrayList<>();
    private final int direction;
    private boolean belowConsumed = true;
    private boolean belowHasRow;
    private byte @Nullable [] key;
    private byte @Nullable [] overlaidValue;

    Merge(Cursor<byte[], byte[]> below, Span span, boolean descending) {
      this.below = below;
      direction = descending ? -1 : 1;
      for (var layer : layers) {
        var part = layer.rows().subMap(span.from().toArray(), true, span.until().toArray(), false);
        above.add(descending ? part.descendingMap() : part);
      }
    }

    @Override
    public boolean next() {
      while (step()) {
        if (!Effects.isDeleted(overlaidValue)) {
          return true;
        }
      }
      return false;
    }

    private boolean step() {
      if (belowConsumed) {
        belowHasRow = below.next();
      }
      Map.Entry<byte[], byte[]> nearest = null;
      for (var layer : above) {
        var entry = key == null ? layer.firstEntry() : layer.higherEntry(key);
        if (entry != null && (nearest == null || order(entry.getKey(), nearest.getKey()) < 0)) {
          nearest = entry;
        }
      }
      if (nearest != null && (!belowHasRow || order(nearest.getKey(), below.key()) <= 0)) {
        key = nearest.getKey();
        overlaidValue = nearest.getValue();
      } else if (belowHasRow) {
        key = below.key();
        overlaidValue = null;
      } else {
        return false;
      }
      belowConsumed = belowHasRow && Arrays.equals(key, below.key());
      return true;
    }

    private int order(byte[] left, byte[] right) {
      return direction * Arrays.compareUnsigned(left, right);
    }

    @Override
    public byte[] key() {
      return requireNonNull(key);
    }

    @Override
    public byte[] value() {
      return overlaidValue == null ? below.value() : overlaidValue;
    }

    @Override
    public void close() {
      below.close();
    }
  }
}
