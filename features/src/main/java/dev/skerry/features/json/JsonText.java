package dev.skerry.features.json;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** One value in canonical text. It is read where it lies; no tree is built. */
public record JsonText(Bytes bytes) {
  public static final JsonText NULL = literal("null");
  public static final JsonText TRUE = literal("true");
  public static final JsonText FALSE = literal("false");
  public static final JsonText EMPTY_OBJECT = literal("{}");
  public static final JsonText EMPTY_ARRAY = literal("[]");

  /** In the order that they sort in. */
  public enum Type {
    NULL,
    FALSE,
    TRUE,
    NUMBER,
    STRING,
    ARRAY,
    OBJECT
  }

  /** The text must be canonical already. */
  public static JsonText literal(String text) {
    return new JsonText(Bytes.utf8(text));
  }

  public static JsonText of(boolean value) {
    return value ? TRUE : FALSE;
  }

  public static JsonText of(Bytes string) {
    return new JsonText(new JsonBuilder(string.length() + 2).string(string).written());
  }

  public static JsonText of(long value) {
    return literal(Long.toString(value));
  }

  public Type type() {
    return switch (bytes.array()[bytes.offset()]) {
      case '{' -> Type.OBJECT;
      case '[' -> Type.ARRAY;
      case '"' -> Type.STRING;
      case 'n' -> Type.NULL;
      case 't' -> Type.TRUE;
      case 'f' -> Type.FALSE;
      default -> Type.NUMBER;
    };
  }

  public boolean is(Type wanted) {
    return type() == wanted;
  }

  public boolean isContainer() {
    return is(Type.OBJECT) || is(Type.ARRAY);
  }

  public int length() {
    return bytes.length();
  }

  /** The members of an object, or the elements of an array. */
  public Entries entries() {
    return new Entries(bytes, 1);
  }

  /** Null if there is no such member, or if this is no object. */
  public @Nullable JsonText member(Bytes name) {
    if (!is(Type.OBJECT)) {
      return null;
    }
    var members = entries();
    return members.seek(name) ? members.value() : null;
  }

  /** How many containers deep it goes. */
  public int depth() {
    int deepest = 0;
    for (var entries = isContainer() ? entries() : null; entries != null && entries.next(); ) {
      deepest = Math.max(deepest, entries.value().depth());
    }
    return deepest + (isContainer() ? 1 : 0);
  }

  /** The UTF-8 bytes of a string. */
  public Bytes string() {
    return unescape(bytes.slice(1, length() - 1));
  }

  public BigDecimal decimal() {
    return new BigDecimal(toString());
  }

  /** The value of a number that is written as an integer and fits 64 signed bits. */
  public OptionalLong integer() {
    var text = is(Type.NUMBER) ? toString() : "";
    if (text.isEmpty()
        || text.indexOf('.') >= 0
        || text.indexOf('e') >= 0
        || text.indexOf('E') >= 0) {
      return OptionalLong.empty();
    }
    var whole = new BigInteger(text);
    return whole.bitLength() < Long.SIZE
        ? OptionalLong.of(whole.longValue())
        : OptionalLong.empty();
  }

  /** Undoes the few escapes that canonical text uses. */
  static Bytes unescape(Bytes escaped) {
    var array = escaped.array();
    int end = escaped.offset() + escaped.length();
    int at = escaped.offset();
    while (at < end && array[at] != '\\') {
      at++;
    }
    if (at == end) {
      return escaped;
    }
    var plain = new Encoder(escaped.length());
    for (at = escaped.offset(); at < end; at++) {
      if (array[at] != '\\') {
        plain.octet(array[at]);
      } else if (array[++at] == 'u') {
        plain.octet(
            HexFormat.fromHexDigit(array[at + 3]) * 16 + HexFormat.fromHexDigit(array[at + 4]));
        at += 4;
      } else {
        plain.octet(JsonBuilder.ESCAPED.charAt(JsonBuilder.ESCAPES.indexOf(array[at])));
      }
    }
    return plain.toBytes();
  }

  @Override
  public String toString() {
    return bytes.toString();
  }
}
