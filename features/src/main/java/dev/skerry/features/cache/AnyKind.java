package dev.skerry.features.cache;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.Function;

/** The actions that apply to a key whatever it holds. */
final class AnyKind {
  private static final long NO_EXPIRY = -1;
  private static final long ABSENT = -2;

  private AnyKind() {}

  static Function<Rows, JsonText> get(Payload payload) {
    var key = Fields.key(payload);
    return rows ->
        Cache.find(rows, key).map(entry -> Contents.of(rows, entry)).orElse(JsonText.NULL);
  }

  static Function<Txn, JsonText> delete(Payload payload) {
    var key = Fields.key(payload);
    return txn -> {
      boolean present = Cache.find(txn, key).isPresent();
      Cache.delete(txn, key);
      return JsonBuilder.object().put("deleted", present).build();
    };
  }

  static Function<Txn, JsonText> expire(Payload payload) {
    var key = Fields.key(payload);
    long ttlMillis = payload.number("ttl_ms");
    return txn -> {
      var found = Cache.find(txn, key);
      if (ttlMillis == 0) {
        Cache.delete(txn, key);
      } else if (found.isPresent()) {
        Cache.save(txn, key, found.get().expiringAt(Cache.deadline(txn, ttlMillis)));
      }
      return JsonText.of(found.isPresent());
    };
  }

  static Function<Rows, JsonText> ttl(Payload payload) {
    var key = Fields.key(payload);
    return rows ->
        JsonText.of(
            Cache.find(rows, key)
                .map(entry -> entry.expiresAt() == 0 ? NO_EXPIRY : entry.expiresAt() - rows.now())
                .orElse(ABSENT));
  }
}
