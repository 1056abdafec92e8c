package dev.skerry.server.kv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.skerry.engine.codec.Bytes;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The parameters of a request. Values are bytes, since a key need not be text. */
final class Query {
  private static final Query EMPTY = new Query(Map.of());

  private final Map<String, Bytes> values;

  private Query(Map<String, Bytes> values) {
    this.values = values;
  }

  /** Refuses a parameter that is unknown, repeated or empty. */
  static Query parse(String query, List<String> known) {
    if (query.isEmpty()) {
      return EMPTY;
    }
    if (query.indexOf(';') >= 0) {
      throw KvErrors.malformed("a semicolon in the query must be written %3B");
    }
    var values = new HashMap<String, Bytes>();
    for (var piece : query.replace('+', ' ').split("&+", known.size() + 3)) {
      if (piece.isEmpty()) {
        continue;
      }
      var nameAndValue = piece.split("=", 2);
      var name = percentDecode(nameAndValue[0]).toString();
      if (!known.contains(name)) {
        throw KvErrors.malformed(
            "unknown parameter "
                + KvErrors.quote(name)
                + "; this takes "
                + (known.isEmpty() ? "none" : String.join(", ", known)));
      }
      if (nameAndValue.length < 2 || nameAndValue[1].isEmpty()) {
        throw KvErrors.malformed(name + " is empty; give it a value or leave it out");
      }
      if (values.put(name, percentDecode(nameAndValue[1])) != null) {
        throw KvErrors.malformed(name + " is given twice");
      }
    }
    return new Query(values);
  }

  /** Decodes once, to bytes. The JDK's and Netty's decoders both insist on text. */
  static Bytes percentDecode(String sent) {
    var bytes = sent.getBytes(ISO_8859_1);
    int length = 0;
    for (int at = 0; at < bytes.length; at++) {
      if (bytes[at] != '%') {
        bytes[length++] = bytes[at];
      } else if (at + 2 < bytes.length
          && HexFormat.isHexDigit(sent.charAt(at + 1))
          && HexFormat.isHexDigit(sent.charAt(at + 2))) {
        bytes[length++] = (byte) HexFormat.fromHexDigits(sent, at + 1, at + 3);
        at += 2;
      } else {
        throw KvErrors.malformed(
            "a % must be followed by two hex digits; write %25 for the sign itself");
      }
    }
    return Bytes.of(bytes, 0, length);
  }

  @Nullable Bytes bytes(String name) {
    return values.get(name);
  }

  @Nullable String text(String name) {
    var value = values.get(name);
    return value == null ? null : value.toString();
  }

  boolean flag(String name) {
    return switch (text(name)) {
      case "true" -> true;
      case null -> false;
      case "false" -> false;
      default -> throw KvErrors.malformed(name + " must be true or false");
    };
  }

  int limit(int byDefault, int max) {
    var text = text("limit");
    long limit = text == null ? byDefault : wholeNumber(text).orElse(0);
    if (limit < 1 || limit > max) {
      throw KvErrors.malformed("limit must be a whole number from 1 to " + max);
    }
    return (int) limit;
  }

  /** Plain digits within 64 bits, read as unsigned. */
  static OptionalLong wholeNumber(String text) {
    if (!text.chars().allMatch(digit -> digit >= '0' && digit <= '9')) {
      return OptionalLong.empty();
    }
    try {
      return OptionalLong.of(Long.parseUnsignedLong(text));
    } catch (NumberFormatException e) {
      return OptionalLong.empty();
    }
  }
}
