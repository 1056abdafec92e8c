package dev.skerry.engine;

/** Steps through rows. It starts before the first, belongs to one thread and must be closed. */
public interface Cursor<K, V> extends AutoCloseable {
  boolean next();

  K key();

  V value();

  @Override
  void close();
}
