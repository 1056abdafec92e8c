package dev.skerry.engine.shard;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Decoder;
import java.io.ByteArrayOutputStream;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Joins the small rows that a batch adds to one log, so that many commands cost the store one. */
final class LogRows {
  private static final int JOINED_BYTES = 16 * 1024;
  private static final byte[] FIRST_LOG_KEY = {(byte) KeySpace.FIRST_LOG_ID};

  private LogRows() {}

  static void join(NavigableMap<byte[], byte[]> rows) {
    var logs = rows.tailMap(FIRST_LOG_KEY, true);
    var added = new TreeMap<>(logs);
    logs.clear();
    var joined = new ByteArrayOutputStream();
    byte[] lastKey = null;
    for (var row : added.entrySet()) {
      var value = row.getValue();
      if (lastKey != null
          && (joined.size() + value.length > JOINED_BYTES || !inSameLog(lastKey, row.getKey()))) {
        rows.put(lastKey, joined.toByteArray());
        joined.reset();
        lastKey = null;
      }
      if (value.length >= JOINED_BYTES) {
        rows.put(row.getKey(), value);
      } else {
        joined.writeBytes(value);
        lastKey = row.getKey();
      }
    }
    if (lastKey != null) {
      rows.put(lastKey, joined.toByteArray());
    }
  }

  private static boolean inSameLog(byte[] key, byte[] otherKey) {
    var one = new Decoder(Bytes.of(key));
    var other = new Decoder(Bytes.of(otherKey));
    return one.octet() == other.octet() && one.unsigned() == other.unsigned();
  }
}
