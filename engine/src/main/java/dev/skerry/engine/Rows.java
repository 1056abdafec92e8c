package dev.skerry.engine;

import java.util.Optional;
import java.util.UUID;

/** One scope's data at one instant. Valid only during the call that it was handed to. */
public interface Rows {
  UUID database();

  Scope scope();

  /** Turns to another scope. A transaction may do so only before it has been charged for rows. */
  void enter(Scope scope);

  /** The revision read from or, in a transaction, the one that its writes will have. */
  long revision();

  /** Unix milliseconds. Fixed for the whole call, so its checks and writes agree on the time. */
  long now();

  <K, V> Optional<V> get(KeySpace<K, V> space, K key);

  <K, V> Cursor<K, V> scan(KeySpace<K, V> space, Range<K> range);

  /** The size of what the scope holds, before compression. */
  long logicalBytes();
}
