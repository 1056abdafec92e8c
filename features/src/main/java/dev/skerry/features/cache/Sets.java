package dev.skerry.features.cache;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Encoder;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.generations.Owned;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.json.ValueOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.function.Function;

/** Keys that hold distinct values, in order of insertion. */
final class Sets {
  /** Where each value is among the {@link Elements}, by its identity. */
  static final KeySpace<Owned, Long> POSITIONS =
      new KeySpace<>(50, KeySpace.Kind.METERED, Owned.CODEC, Codec.NUMBER);

  private static final int MAX_PLAIN_IDENTITY_BYTES = 64;

  /** No value's key begins with this. */
  private static final int DIGEST_MARK = 0xFF;

  private Sets() {}

  static Function<Rows, JsonText> members(Payload payload) {
    var key = Fields.key(payload);
    return rows -> Contents.of(rows, Cache.collection(rows, key, Kind.SET));
  }

  static Function<Txn, JsonText> add(Payload payload) {
    var key = Fields.key(payload);
    var value = payload.any("value");
    var identity = identityOf(value);
    return Contents.after(
        payload,
        txn -> {
          var set = Cache.created(txn, key, Kind.SET);
          if (txn.get(POSITIONS, set.row(identity)).isPresent()) {
            return set;
          }
          txn.put(POSITIONS, set.row(identity), set.mark());
          txn.put(Elements.SPACE, Elements.at(set, set.mark()), value);
          return Cache.save(txn, key, set.grownBy(1).markedAt(set.mark() + 1));
        });
  }

  static Function<Txn, JsonText> remove(Payload payload) {
    var key = Fields.key(payload);
    var identity = identityOf(payload.any("value"));
    return Contents.after(
        payload,
        txn -> {
          var set = Cache.collection(txn, key, Kind.SET);
          var position = txn.get(POSITIONS, set.row(identity));
          if (position.isEmpty()) {
            return set;
          }
          txn.delete(POSITIONS, set.row(identity));
          txn.delete(Elements.SPACE, Elements.at(set, position.get()));
          return Cache.save(txn, key, set.grownBy(-1));
        });
  }

  /** The same bytes for equal values, and few of them however large the value. */
  private static Bytes identityOf(JsonText value) {
    var plain = ValueOrder.keyOf(value);
    if (plain.length() <= MAX_PLAIN_IDENTITY_BYTES) {
      return plain;
    }
    try {
      var digest = MessageDigest.getInstance("SHA-256").digest(plain.toArray());
      return new Encoder().octet(DIGEST_MARK).raw(Bytes.of(digest)).toBytes();
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
