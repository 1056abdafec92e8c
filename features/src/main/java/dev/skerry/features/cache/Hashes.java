package dev.skerry.features.cache;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonText;
import java.util.function.Function;

/** Keys that map fields to values. */
final class Hashes {
  private Hashes() {}

  static Function<Rows, JsonText> get(Payload payload) {
    var key = Fields.key(payload);
    var field = Fields.text(payload, "field");
    return rows ->
        rows.get(Elements.SPACE, Cache.collection(rows, key, Kind.HASH).row(field))
            .orElse(JsonText.NULL);
  }

  static Function<Txn, JsonText> set(Payload payload) {
    var key = Fields.key(payload);
    var field = Fields.text(payload, "field");
    var value = payload.any("value");
    return Contents.after(
        payload,
        txn -> {
          var hash = Cache.created(txn, key, Kind.HASH);
          boolean isNew = txn.get(Elements.SPACE, hash.row(field)).isEmpty();
          txn.put(Elements.SPACE, hash.row(field), value);
          return isNew ? Cache.save(txn, key, hash.grownBy(1)) : hash;
        });
  }

  static Function<Txn, JsonText> delete(Payload payload) {
    var key = Fields.key(payload);
    var field = Fields.text(payload, "field");
    return Contents.after(
        payload,
        txn -> {
          var hash = Cache.collection(txn, key, Kind.HASH);
          if (txn.get(Elements.SPACE, hash.row(field)).isEmpty()) {
            return hash;
          }
          txn.delete(Elements.SPACE, hash.row(field));
          return Cache.save(txn, key, hash.grownBy(-1));
        });
  }
}
