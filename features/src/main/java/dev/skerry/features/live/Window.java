package dev.skerry.features.live;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.documents.Selection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The first matches of a selection, and a few more to take their places. Once it is loaded, it
 * holds every match up to its boundary.
 */
final class Window {
  private static final int MATCH_BYTES = 280;

  private final LiveResult owner;
  private final LiveCollection collection;
  private final Comparator<Bytes> order;
  private final Map<Bytes, Selection.Match> byId = new HashMap<>();
  private final NavigableSet<Selection.Match> ranked;

  /** Null while no match has been left out. */
  private @Nullable Bytes boundary;

  int capacity;

  /** Whether a match was left out for lack of memory, after which the window is of no use. */
  boolean starved;

  Window(LiveResult owner, LiveCollection collection, Comparator<Bytes> order) {
    this.owner = owner;
    this.collection = collection;
    this.order = order;
    ranked = new TreeSet<>(Comparator.comparing(Selection.Match::orderKey, order));
  }

  NavigableSet<Selection.Match> ranked() {
    return ranked;
  }

  Selection.@Nullable Match get(Bytes id) {
    return byId.get(id);
  }

  boolean holdsFirst(int count) {
    return boundary == null || ranked.size() >= count;
  }

  /** Null takes the document out. Returns whether it is, or was, in the window. */
  boolean set(Bytes id, Selection.@Nullable Match match) {
    var old = byId.get(id);
    var kept = match == null || isBeyond(match.orderKey()) ? null : match;
    if (old != null) {
      ranked.remove(old);
      collection.allowance.giveBack(bytesOf(old));
    }
    if (kept != null && !collection.allowance.take(bytesOf(kept))) {
      starved = true;
      kept = null;
    }
    if (kept != null) {
      ranked.add(kept);
      if (byId.put(id, kept) == null) {
        collection.hold(id, owner);
      }
    } else if (byId.remove(id) != null) {
      collection.release(id, owner);
    }
    if (old != null || kept != null) {
      owner.touch(id, kept != null);
    }
    if (ranked.size() > capacity) {
      narrowTo(requireNonNull(ranked.lower(ranked.last())).orderKey());
    }
    return old != null || kept != null || starved;
  }

  void narrowTo(@Nullable Bytes limit) {
    if (limit != null && !isBeyond(limit)) {
      boundary = limit;
      while (!ranked.isEmpty() && isBeyond(ranked.last().orderKey())) {
        set(ranked.last().id(), null);
      }
    }
  }

  /** Takes every change from now on, while what lies beyond the old boundary is being loaded. */
  void widen() {
    boundary = null;
  }

  List<Bytes> ids() {
    return List.copyOf(byId.keySet());
  }

  private boolean isBeyond(Bytes orderKey) {
    return boundary != null && order.compare(orderKey, boundary) > 0;
  }

  private static long bytesOf(Selection.Match match) {
    return MATCH_BYTES + 2L * match.orderKey().length();
  }
}
