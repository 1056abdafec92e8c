package dev.skerry.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Converts between Java values and JSON. Decimals are read as {@code BigDecimal}, digits intact.
 */
final class Json {
  private static final int MAX_MESSAGE_BYTES = 1 << 20;
  private static final int MAX_DEPTH = 127;
  private static final int MAX_DIGITS = 1000;
  private static final int MAX_EXPONENT = 999_999_999 - MAX_DIGITS;

  private static final JsonMapper VALUES =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxStringLength(Integer.MAX_VALUE)
                          .maxNameLength(Integer.MAX_VALUE)
                          .maxNumberLength(2 * MAX_DIGITS)
                          .build())
                  .build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
          .build();
  private static final JsonMapper PROTOCOL =
      VALUES.rebuild().propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE).build();

  private Json() {}

  static JsonNode parse(String text) {
    return VALUES.readTree(text);
  }

  static JsonNode tree(@Nullable Object value) {
    if (value instanceof JsonNode node) {
      return node.deepCopy();
    }
    if (value instanceof String text) {
      return VALUES.getNodeFactory().stringNode(text);
    }
    return value == null ? NullNode.getInstance() : VALUES.valueToTree(value);
  }

  /** An object of alternating names and values. */
  static ObjectNode object(@Nullable Object... members) {
    var object = VALUES.createObjectNode();
    for (int at = 0; at < members.length; at += 2) {
      object.set(String.valueOf(members[at]), tree(members[at + 1]));
    }
    return object;
  }

  /** A copy with one more member. It shares the others, so neither object may change later. */
  static ObjectNode with(ObjectNode object, String name, @Nullable Object value) {
    return object().setAll(object).set(name, tree(value));
  }

  /** Reads one of the application's values. */
  static <T> T value(JsonNode node, Class<T> type) {
    try (var parser = new WholeNumbers(VALUES.treeAsTokens(node))) {
      return VALUES.readValue(parser, type);
    }
  }

  static <T> Optional<T> optional(JsonNode node, Class<T> type) {
    return node.isNull() || node.isMissingNode()
        ? Optional.empty()
        : Optional.of(value(node, type));
  }

  /** Reads one of this package's records, whose components are the protocol's in camel case. */
  static <T> Function<JsonNode, T> as(Class<T> type) {
    return node -> PROTOCOL.treeToValue(node, type);
  }

  static <T> List<T> list(JsonNode array, Function<JsonNode, T> reader) {
    return array.valueStream().map(reader).toList();
  }

  static @Nullable String textOrNull(JsonNode node) {
    return node.isString() ? node.asString() : null;
  }

  /** The text of a message. Refuses what would close the socket or get an answer without an id. */
  static String message(ObjectNode message) {
    requireReadable(message, 1);
    var text = VALUES.writeValueAsString(message);
    if (utf8(text).length > MAX_MESSAGE_BYTES) {
      throw new SkerryException("request_too_large", "a message may be at most 1 MiB");
    }
    return text;
  }

  static byte[] utf8(String text) {
    try {
      var encoded = UTF_8.newEncoder().encode(CharBuffer.wrap(text.toCharArray()));
      var bytes = new byte[encoded.remaining()];
      encoded.get(bytes);
      return bytes;
    } catch (CharacterCodingException e) {
      throw new SkerryException("invalid_argument", "a string holds half a surrogate pair");
    }
  }

  private static void requireReadable(JsonNode node, int depth) {
    if (node.isContainer() && depth > MAX_DEPTH) {
      throw new SkerryException(
          "invalid_argument", "a message may be " + MAX_DEPTH + " levels deep");
    }
    if (!isInRange(node)) {
      throw new SkerryException("invalid_argument", "a number is too long, or is not finite");
    }
    node.forEach(child -> requireReadable(child, depth + 1));
  }

  private static boolean isInRange(JsonNode node) {
    if (node.isBigDecimal() || node.isBigInteger()) {
      var number = node.decimalValue();
      return number.toString().length() <= MAX_DIGITS
          && Math.abs((long) number.scale()) <= MAX_EXPONENT;
    }
    return !node.isFloatingPointNumber() || Double.isFinite(node.doubleValue());
  }
}
