package dev.skerry.engine;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.codec.Decoder;
import dev.skerry.engine.codec.Encoder;
import java.util.Objects;

/**
 * A sorted map within each scope. Its id starts every stored key, so it is never reused; {@code
 * docs/formats.md} lists the ids.
 */
public record KeySpace<K, V>(int id, Kind kind, Codec<K> keys, Codec<V> values) {
  /**
   * Ids from here up are logs, which are stored apart from the rest and only ever appended to. Rows
   * that one batch adds to a log may be joined into one, under the last one's key.
   */
  public static final int FIRST_LOG_ID = 0xE0;

  /** Who owns a space's rows, and who counts their size. */
  public enum Kind {
    /** The engine charges the scope for each row, reading the old one to learn its size. */
    METERED,
    /** Written blindly. The feature reports sizes through {@link Txn#charge}, if they matter. */
    UNMETERED,
    /** One map for the whole shard, whichever scope asks. */
    SHARED
  }

  public KeySpace {
    Objects.checkIndex(id, 0xFF);
  }

  public byte[] encodeKey(Scope scope, K key) {
    var out = prefix(scope);
    keys.write(out, key);
    return out.toArray();
  }

  public K decodeKey(byte[] stored) {
    var in = new Decoder(Bytes.of(stored));
    in.octet();
    in.unsigned();
    return keys.read(in);
  }

  /** The stored keys that a range covers. */
  public Span span(Scope scope, Range<K> range) {
    var prefix = Bytes.of(prefix(scope).toArray());
    K from = range.from();
    K until = range.until();
    return new Span(
        from == null ? prefix : Bytes.of(encodeKey(scope, from)),
        until == null ? requireNonNull(prefix.prefixEnd()) : Bytes.of(encodeKey(scope, until)));
  }

  private Encoder prefix(Scope scope) {
    return new Encoder().octet(id).unsigned((kind == Kind.SHARED ? Scope.SHARD : scope).number());
  }
}
