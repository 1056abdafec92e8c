package dev.skerry.features.kv;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.common.Journal;
import dev.skerry.engine.common.Request;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The keys of a scope. An expired key is absent to everything, whether swept yet or not. */
public final class Keys {
  static final KeySpace<Bytes, KeyRow> ROWS =
      new KeySpace<>(16, KeySpace.Kind.METERED, Codec.ESCAPED, KeyRow.CODEC);

  static final KeySpace<Bytes, Bytes> LARGE_VALUES =
      new KeySpace<>(17, KeySpace.Kind.UNMETERED, Codec.ESCAPED, Codec.RAW);

  static final Timer<Bytes> EXPIRE = new Timer<>(16, Codec.RAW, Keys::sweep);

  /** The timers that keys and their feed set. */
  public static final List<Timer<?>> TIMERS = List.of(EXPIRE, Journal.TRIM, Request.FORGET);

  private Keys() {}

  public static Optional<KeyRow> find(Rows rows, Bytes key) {
    return rows.get(ROWS, key).filter(row -> row.isLive(rows.now()));
  }

  /** The value of a row that was found in the same {@code rows}. */
  public static Bytes valueOf(Rows rows, Bytes key, KeyRow row) {
    var inline = row.inlineValue();
    return inline != null ? inline : rows.get(LARGE_VALUES, key).orElseThrow();
  }

  static void apply(Txn txn, Change change, long version) {
    var value = change.value();
    var row = value == null ? null : KeyRow.of(version, change.expiresAt(), value);
    replace(txn, change.key(), row);
    if (value != null && row != null && row.inlineValue() == null) {
      txn.put(LARGE_VALUES, change.key(), value);
    }
  }

  /** Expiry is not a change, so the feed hears nothing of it. */
  private static void sweep(Txn txn, Bytes key) {
    if (find(txn, key).isEmpty()) {
      replace(txn, key, null);
    }
  }

  private static void replace(Txn txn, Bytes key, @Nullable KeyRow row) {
    var old = txn.get(ROWS, key).orElse(null);
    if (row == null) {
      txn.delete(ROWS, key);
    } else {
      txn.put(ROWS, key, row);
      txn.charge(row.bytesApart());
    }
    if (old != null && old.inlineValue() == null) {
      txn.delete(LARGE_VALUES, key);
      txn.charge(-old.bytesApart());
    }
    if (old != null && old.expiresAt() != 0) {
      txn.cancel(EXPIRE, key, old.expiresAt());
    }
    if (row != null && row.expiresAt() != 0) {
      txn.schedule(EXPIRE, key, row.expiresAt());
    }
  }
}
