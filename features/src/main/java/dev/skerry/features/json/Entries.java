package dev.skerry.features.json;

import dev.skerry.engine.codec.Bytes;

/** Steps through a container's text. Positions count from the container's opening bracket. */
public final class Entries {
  private final Bytes container;
  private final byte[] array;
  private final boolean named;
  private final int close;
  private int start;
  private int valueStart;
  private int end;

  /** The first entry starts at {@code first}. */
  public Entries(Bytes container, int first) {
    this.container = container;
    array = container.array();
    named = array[container.offset()] == '{';
    close = container.offset() + container.length() - 1;
    end = container.offset() + first - 1;
  }

  public boolean next() {
    if (end + 1 >= close) {
      start = valueStart = end = close;
      return false;
    }
    start = end + 1;
    valueStart = named ? endOfString(array, start) + 1 : start;
    end = endOfValue(valueStart);
    return true;
  }

  /** Moves to the member. If there is none, {@link #start} is where it would go. */
  public boolean seek(Bytes wanted) {
    while (next()) {
      int order = name().compareTo(wanted);
      if (order >= 0) {
        return order == 0;
      }
    }
    return false;
  }

  public Bytes name() {
    return JsonText.unescape(Bytes.of(array, start + 1, valueStart - start - 3));
  }

  /** The quoted name with its colon; empty in an array. */
  public Bytes label() {
    return Bytes.of(array, start, valueStart - start);
  }

  public JsonText value() {
    return new JsonText(Bytes.of(array, valueStart, end - valueStart));
  }

  public int start() {
    return start - container.offset();
  }

  public int end() {
    return end - container.offset();
  }

  /** The index after the closing quote of the string that opens at {@code quote}. */
  public static int endOfString(byte[] text, int quote) {
    int at = Signs.next(text, quote + 1, text.length);
    while (text[at] != '"') {
      at = Signs.next(text, at + 2, text.length);
    }
    return at + 1;
  }

  private int endOfValue(int from) {
    int depth = 0;
    int at = from;
    while (at < close && (depth > 0 || array[at] != ',')) {
      byte sign = array[at];
      if (sign == '"') {
        at = endOfString(array, at);
        continue;
      }
      if (sign == '{' || sign == '[') {
        depth++;
      } else if (sign == '}' || sign == ']') {
        depth--;
      }
      at++;
    }
    return at;
  }
}
