package dev.skerry.features.cache;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Listing;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.Function;

/** Steps through the keys that have not expired. */
record LiveKeys(Cursor<Bytes, Entry> stored, long now) implements Cursor<Bytes, Entry> {
  static Function<Rows, JsonText> list(Payload payload) {
    var listing = Listing.of(payload, "prefix");
    var prefix = payload.has("prefix") ? payload.string("prefix") : Bytes.EMPTY;
    var start = listing.start(Codec.RAW);
    if (start != null && !start.startsWith(prefix)) {
      throw Payload.invalid("after must come from a listing of this prefix");
    }
    var range = Range.of(start == null ? prefix : start, prefix.prefixEnd());
    return rows -> {
      try (var keys = new LiveKeys(rows.scan(Cache.ENTRIES, range), rows.now())) {
        return listing.page(
            "keys", keys, Codec.RAW, (item, key) -> describe(item, key, keys.value()));
      }
    };
  }

  private static void describe(JsonBuilder item, Bytes key, Entry entry) {
    item.put("key", key).put("kind", entry.kind().label());
    if (entry.kind() != Kind.VALUE) {
      item.put("size", entry.size());
    }
    if (entry.expiresAt() != 0) {
      item.put("expires_at_ms", entry.expiresAt());
    }
    Actions.limit(item, Actions.MAX_RESULT_BYTES);
  }

  @Override
  public boolean next() {
    while (stored.next()) {
      if (stored.value().isLive(now)) {
        return true;
      }
    }
    return false;
  }

  @Override
  public Bytes key() {
    return stored.key();
  }

  @Override
  public Entry value() {
    return stored.value();
  }

  @Override
  public void close() {
    stored.close();
  }
}
