package dev.skerry.features.json;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Writes compact JSON around values that are text already. It adds the commas. */
public final class JsonBuilder {
  static final String ESCAPED = "\"\\\b\f\n\r\t";
  static final String ESCAPES = "\"\\bfnrt";

  private final Encoder out;
  private boolean afterValue;

  public JsonBuilder() {
    this(128);
  }

  public JsonBuilder(int capacity) {
    out = new Encoder(capacity);
  }

  public static JsonBuilder object() {
    return new JsonBuilder().open('{');
  }

  public static JsonBuilder array() {
    return new JsonBuilder().open('[');
  }

  public JsonBuilder open(char bracket) {
    separate().octet(bracket);
    afterValue = false;
    return this;
  }

  public JsonBuilder close(char bracket) {
    out.octet(bracket);
    afterValue = true;
    return this;
  }

  public JsonBuilder name(String name) {
    return name(Bytes.utf8(name));
  }

  public JsonBuilder name(Bytes name) {
    string(name).out.octet(':');
    afterValue = false;
    return this;
  }

  public JsonBuilder value(@Nullable JsonText value) {
    separate().raw((value == null ? JsonText.NULL : value).bytes());
    return this;
  }

  /** The bytes must be UTF-8. */
  public JsonBuilder string(Bytes text) {
    separate().octet('"');
    var array = text.array();
    int from = text.offset();
    int end = from + text.length();
    for (int at; (at = Signs.next(array, from, end)) < end; from = at + 1) {
      out.raw(Bytes.of(array, from, at - from)).octet('\\');
      int known = ESCAPED.indexOf(array[at]);
      if (known >= 0) {
        out.octet(ESCAPES.charAt(known));
      } else {
        out.raw(Bytes.utf8("u00" + HexFormat.of().toHexDigits(array[at])));
      }
    }
    out.raw(Bytes.of(array, from, end - from)).octet('"');
    return this;
  }

  public JsonBuilder stringOrNull(@Nullable Bytes text) {
    return text == null ? value(null) : string(text);
  }

  public JsonBuilder put(String name, @Nullable JsonText value) {
    return name(name).value(value);
  }

  public JsonBuilder put(String name, Bytes text) {
    return name(name).string(text);
  }

  public JsonBuilder put(String name, String text) {
    return put(name, Bytes.utf8(text));
  }

  public JsonBuilder put(String name, long number) {
    return put(name, JsonText.of(number));
  }

  public JsonBuilder put(String name, boolean value) {
    return put(name, JsonText.of(value));
  }

  public int length() {
    return out.length();
  }

  /** What has been written so far. It shares the buffer. */
  public Bytes written() {
    return out.toBytes();
  }

  /** Closes the outermost container. */
  public JsonText build() {
    var text = out.toBytes();
    return new JsonText(close(text.array()[text.offset()] == '{' ? '}' : ']').written());
  }

  /** A whole member, with its name. */
  void entry(Bytes text) {
    separate().raw(text);
  }

  void truncate(int length) {
    out.truncate(length);
    afterValue = false;
  }

  private Encoder separate() {
    if (afterValue) {
      out.octet(',');
    }
    afterValue = true;
    return out;
  }
}
