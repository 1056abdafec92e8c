package dev.skerry.features.cache;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.generations.Purge;
import java.util.List;
import java.util.Optional;

/** The keys of the cache. An expired key is absent to everything, whether swept yet or not. */
public final class Cache {
  static final KeySpace<Bytes, Entry> ENTRIES =
      new KeySpace<>(48, KeySpace.Kind.METERED, Codec.RAW, Entry.CODEC);

  static final Timer<Bytes> EXPIRE = new Timer<>(32, Codec.RAW, Cache::sweep);

  static final Timer<Purge> PURGE =
      Purge.timer(
          33,
          List.of(
              Elements.SPACE, Sets.POSITIONS, SortedSets.SCORES, RankTree.NODES, RankTree.COUNTS));

  /** The timers that the cache sets. */
  public static final List<Timer<?>> TIMERS = List.of(EXPIRE, PURGE, RateLimits.FORGET);

  private Cache() {}

  static Optional<Entry> find(Rows rows, Bytes key) {
    return rows.get(ENTRIES, key).filter(entry -> entry.isLive(rows.now()));
  }

  /** Refuses a key of another kind. */
  static Optional<Entry> find(Rows rows, Bytes key, Kind kind) {
    var found = find(rows, key);
    if (found.isPresent() && found.get().kind() != kind) {
      throw new Failure(
          Failure.Code.WRONG_TYPE,
          "the key holds a %s, not a %s".formatted(found.get().kind().label(), kind.label()));
    }
    return found;
  }

  /** The collection at a key. An absent one is empty, and must not be added to. */
  static Entry collection(Rows rows, Bytes key, Kind kind) {
    return find(rows, key, kind).orElseGet(() -> Entry.empty(kind, 0));
  }

  /** The collection at a key, which is made if it is absent. */
  static Entry created(Txn txn, Bytes key, Kind kind) {
    return find(txn, key, kind)
        .orElseGet(() -> save(txn, key, Entry.empty(kind, Owned.newOwner(txn))));
  }

  /** Stores an entry, and lets go of the content and the timer that it does not take over. */
  static Entry save(Txn txn, Bytes key, Entry entry) {
    var old = txn.get(ENTRIES, key).orElse(null);
    txn.put(ENTRIES, key, entry);
    if (old != null && old.generation() != entry.generation()) {
      discardContent(txn, old);
    }
    moveExpiry(txn, key, old == null ? 0 : old.expiresAt(), entry.expiresAt());
    return entry;
  }

  static void delete(Txn txn, Bytes key) {
    var old = txn.get(ENTRIES, key).orElse(null);
    if (old != null) {
      txn.delete(ENTRIES, key);
      discardContent(txn, old);
      moveExpiry(txn, key, old.expiresAt(), 0);
    }
  }

  /** When a lifetime that starts now ends. One too long to count ends at the end of time. */
  static long deadline(Rows rows, long ttlMillis) {
    return rows.now() + Math.min(ttlMillis, Long.MAX_VALUE - rows.now());
  }

  private static void sweep(Txn txn, Bytes key) {
    if (find(txn, key).isEmpty()) {
      delete(txn, key);
    }
  }

  private static void discardContent(Txn txn, Entry old) {
    if (old.kind() == Kind.VALUE) {
      Values.discard(txn, old);
    } else if (old.size() > 0) {
      Purge.start(txn, PURGE, old.generation());
    }
  }

  private static void moveExpiry(Txn txn, Bytes key, long from, long to) {
    if (from != to && from != 0) {
      txn.cancel(EXPIRE, key, from);
    }
    if (from != to && to != 0) {
      txn.schedule(EXPIRE, key, to);
    }
  }
}
