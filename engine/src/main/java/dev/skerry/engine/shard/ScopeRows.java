package dev.skerry.engine.shard;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.store.Position;
import dev.skerry.engine.store.StoredRows;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Puts the key spaces of one scope over stored rows. */
class ScopeRows implements Rows {
  static final KeySpace<Codec.Only, Long> LOGICAL_BYTES =
      new KeySpace<>(3, KeySpace.Kind.UNMETERED, Codec.ONLY, Codec.NUMBER);

  private final StoredRows stored;
  private Scope scope;
  private final Position position;
  private final long now;

  ScopeRows(StoredRows stored, Scope scope, Position position, long now) {
    this.stored = stored;
    this.scope = scope;
    this.position = position;
    this.now = now;
  }

  @Override
  public final UUID database() {
    return position.database();
  }

  @Override
  public final Scope scope() {
    return scope;
  }

  @Override
  public final void enter(Scope entered) {
    scope = entered;
  }

  @Override
  public final long revision() {
    return position.revision();
  }

  @Override
  public final long now() {
    return now;
  }

  @Override
  public <K, V> Optional<V> get(KeySpace<K, V> space, K key) {
    var value = read(space.encodeKey(scope, key));
    return value == null ? Optional.empty() : Optional.of(space.values().decode(value));
  }

  @Override
  public final <K, V> Cursor<K, V> scan(KeySpace<K, V> space, Range<K> range) {
    var rows = stored.scan(space.span(scope, range), range.descending());
    return new Cursor<>() {
      @Override
      public boolean next() {
        countRow();
        return rows.next();
      }

      @Override
      public K key() {
        return space.decodeKey(rows.key());
      }

      @Override
      public V value() {
        return space.values().decode(rows.value());
      }

      @Override
      public void close() {
        rows.close();
      }
    };
  }

  @Override
  public long logicalBytes() {
    return get(LOGICAL_BYTES, Codec.Only.ROW).orElse(0L);
  }

  byte @Nullable [] read(byte[] key) {
    return stored.get(key);
  }

  /** Called for each row that a scan reads. */
  void countRow() {}
}
