package dev.skerry.features.cache;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.Function;

/** Keys that hold one JSON value, which may be a counter. */
final class Values {
  /** A larger value has a row of its own, so that a new expiry does not rewrite it. */
  private static final int MAX_INLINE_BYTES = 4096;

  private Values() {}

  static JsonText of(Rows rows, Entry entry) {
    var inline = entry.inline();
    return inline != null ? inline : rows.get(Elements.SPACE, rowApart(entry)).orElseThrow();
  }

  static void discard(Txn txn, Entry entry) {
    if (entry.inline() == null) {
      txn.delete(Elements.SPACE, rowApart(entry));
    }
  }

  static Function<Txn, JsonText> set(Payload payload) {
    var key = Fields.key(payload);
    var value = payload.any("value");
    long ttlMillis = payload.number("ttl_ms", 1, Long.MAX_VALUE, 0);
    boolean onlyIfAbsent = payload.flag("nx", false);
    boolean onlyIfPresent = payload.flag("xx", false);
    if (onlyIfAbsent && onlyIfPresent) {
      throw Payload.invalid("nx and xx cannot both be true");
    }
    return txn -> {
      boolean stores = Cache.find(txn, key).isPresent() ? !onlyIfAbsent : !onlyIfPresent;
      if (stores) {
        store(txn, key, value, ttlMillis == 0 ? 0 : Cache.deadline(txn, ttlMillis));
      }
      return JsonBuilder.object().put("stored", stores).build();
    };
  }

  static Function<Txn, JsonText> increment(Payload payload) {
    var key = Fields.key(payload);
    long by = payload.has("by") ? integer("by", payload.any("by")) : 1;
    return txn -> {
      var old = Cache.find(txn, key, Kind.VALUE).orElse(null);
      var sum = JsonText.of(add(old == null ? 0 : integer("the key's value", of(txn, old)), by));
      store(txn, key, sum, old == null ? 0 : old.expiresAt());
      return sum;
    };
  }

  private static void store(Txn txn, Bytes key, JsonText value, long expiresAt) {
    if (value.length() <= MAX_INLINE_BYTES) {
      Cache.save(txn, key, Entry.holding(value, expiresAt));
    } else {
      var entry = Entry.empty(Kind.VALUE, Owned.newOwner(txn)).expiringAt(expiresAt);
      txn.put(Elements.SPACE, rowApart(Cache.save(txn, key, entry)), value);
    }
  }

  private static Owned rowApart(Entry entry) {
    return entry.row(Bytes.EMPTY);
  }

  private static long integer(String what, JsonText value) {
    return value
        .integer()
        .orElseThrow(() -> Payload.invalid(what + " must be a signed 64-bit integer"));
  }

  private static long add(long count, long by) {
    try {
      return Math.addExact(count, by);
    } catch (ArithmeticException _) {
      throw Payload.invalid("the sum would not fit a signed 64-bit integer");
    }
  }
}
