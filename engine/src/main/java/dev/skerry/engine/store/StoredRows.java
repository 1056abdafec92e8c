package dev.skerry.engine.store;

import dev.skerry.engine.Cursor;
import dev.skerry.engine.Span;
import org.jspecify.annotations.Nullable;

/** Rows as the bytes that are stored, below the key spaces. Callers do not change the arrays. */
public interface StoredRows {
  byte @Nullable [] get(byte[] key);

  Cursor<byte[], byte[]> scan(Span span, boolean descending);
}
