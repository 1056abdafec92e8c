package dev.skerry.engine.shard;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Scope;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The last row that the open batch's commands touched in each key space, still decoded. Most
 * commands read the same few settings and counters, which this spares a lookup and a decoding.
 */
final class RecentRows {
  private record Row(KeySpace<?, ?> space, Scope scope, Object key, Optional<?> value) {}

  private final @Nullable Row[] bySpace = new Row[256];

  /** Null if it is not known. */
  @SuppressWarnings({"unchecked", "ReferenceEquality", "NullableOptional"})
  <K, V> @Nullable Optional<V> get(KeySpace<K, V> space, Scope scope, K key) {
    var row = bySpace[space.id()];
    return row != null && row.space == space && row.scope.equals(scope) && row.key.equals(key)
        ? (Optional<V>) row.value
        : null;
  }

  <K, V> void put(KeySpace<K, V> space, Scope scope, K key, Optional<V> value) {
    bySpace[space.id()] = new Row(space, scope, key, value);
  }

  void clear() {
    Arrays.fill(bySpace, null);
  }
}
