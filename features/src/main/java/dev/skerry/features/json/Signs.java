package dev.skerry.features.json;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Finds the bytes that matter in a JSON string, looking at eight at a time. */
final class Signs {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;
  private static final long TOP_BITS = 0x8080808080808080L;

  private Signs() {}

  /** The first quote, backslash or control character, or {@code end} if there is none. */
  static int next(byte[] text, int from, int end) {
    int at = from;
    for (; at + Long.BYTES <= end; at += Long.BYTES) {
      long word = (long) WORDS.get(text, at);
      long found =
          below(word ^ (ONES * '"'), 1) | below(word ^ (ONES * '\\'), 1) | below(word, ' ');
      if (found != 0) {
        return at + Long.numberOfTrailingZeros(found) / Byte.SIZE;
      }
    }
    while (at < end && text[at] != '"' && text[at] != '\\' && Byte.toUnsignedInt(text[at]) >= ' ') {
      at++;
    }
    return at;
  }

  /** The top bit is set in the first byte that is below the limit; later bits mean nothing. */
  private static long below(long word, int limit) {
    return (word - ONES * limit) & ~word & TOP_BITS;
  }
}
