package dev.skerry.server.kv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.kv.Operation;
import dev.skerry.features.kv.Spelling;
import java.io.ByteArrayInputStream;
import java.io.InputStreamReader;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.CharsetEncoder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.json.JsonFactory;

/** Reads the body of {@code POST /v1/kv}. Whether the operations are allowed is checked later. */
final class BatchParser {
  static final int MAX_BODY_BYTES = 32 << 20;

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(MAX_BODY_BYTES).build())
          .build();

  private static final List<String> FIELDS =
      List.of("op", "key", "key_base64", "value", "value_base64", "ttl");

  private final JsonParser json;
  private final CharsetEncoder utf8 = UTF_8.newEncoder();
  private final List<Operation> operations = new ArrayList<>();
  private String lastTtl = "0";
  private long lastTtlNanos;

  private BatchParser(JsonParser json) {
    this.json = json;
  }

  static List<Operation> parse(byte[] body) {
    // Jackson's own decoding guesses the charset and lets some invalid UTF-8 through.
    var text = new InputStreamReader(new ByteArrayInputStream(body), UTF_8.newDecoder());
    try (var json = JSON.createParser(ObjectReadContext.empty(), text)) {
      return new BatchParser(json).batch();
    } catch (JacksonIOException e) {
      throw KvErrors.malformed("the body is not valid UTF-8");
    } catch (JacksonException e) {
      var where = e.getLocation() == null ? "" : " at " + e.getLocation().offsetDescription();
      throw KvErrors.malformed("the body is not valid JSON" + where);
    }
  }

  private List<Operation> batch() {
    if (json.nextToken() != JsonToken.START_OBJECT) {
      throw KvErrors.malformed("the body must be an object such as {\"ops\":[]}");
    }
    for (boolean seen = false; json.nextToken() == JsonToken.PROPERTY_NAME; seen = true) {
      if (seen || !json.currentName().equals("ops")) {
        throw KvErrors.malformed(
            "the body has the one field ops, so "
                + KvErrors.quote(json.currentName())
                + " does not belong");
      }
      if (json.nextToken() == JsonToken.START_ARRAY) {
        while (json.nextToken() != JsonToken.END_ARRAY) {
          operations.add(operation());
        }
      } else if (json.currentToken() != JsonToken.VALUE_NULL) {
        throw KvErrors.malformed("ops must be an array");
      }
    }
    if (json.nextToken() != null) {
      throw KvErrors.malformed("only white space may follow the object");
    }
    return operations;
  }

  private Operation operation() {
    if (json.currentToken() != JsonToken.START_OBJECT) {
      throw malformed("an operation must be an object");
    }
    String op = null;
    String ttl = null;
    Bytes key = null;
    Bytes value = null;
    int seen = 0;
    for (String field; (field = json.nextName()) != null; ) {
      int index = FIELDS.indexOf(field);
      if (index < 0 || (seen & (1 << index)) != 0) {
        throw malformed((index < 0 ? "unknown field " : "repeated field ") + KvErrors.quote(field));
      }
      seen |= 1 << index;
      if (json.nextToken() == JsonToken.VALUE_NULL) {
        continue;
      }
      if (json.currentToken() != JsonToken.VALUE_STRING) {
        throw malformed(field + " must be a string");
      }
      switch (field) {
        case "op" -> op = json.getString();
        case "ttl" -> ttl = json.getString();
        case "key", "key_base64" -> key = bytes(field, key);
        default -> value = bytes(field, value);
      }
    }
    return operation(op, key == null ? Bytes.EMPTY : key, value, ttl);
  }

  private Operation operation(
      @Nullable String op, Bytes key, @Nullable Bytes value, @Nullable String ttl) {
    if ("put".equals(op)) {
      return Operation.put(key, value == null ? Bytes.EMPTY : value, ttl == null ? 0 : nanos(ttl));
    }
    if (!"delete".equals(op)) {
      throw malformed("op must be put or delete");
    }
    if (value != null || ttl != null) {
      throw malformed("a delete has only a key");
    }
    return Operation.delete(key);
  }

  private long nanos(String ttl) {
    if (!ttl.equals(lastTtl)) {
      lastTtlNanos = Durations.parse(here() + "ttl", ttl);
      lastTtl = ttl;
    }
    return lastTtlNanos;
  }

  private Bytes bytes(String field, @Nullable Bytes otherSpelling) {
    if (otherSpelling != null) {
      throw malformed("give a key or a value as text or as base64, not both");
    }
    return field.endsWith("_base64") ? base64(field) : text(field);
  }

  private Bytes text(String field) {
    try {
      var encoded =
          utf8.encode(
              CharBuffer.wrap(
                  json.getStringCharacters(), json.getStringOffset(), json.getStringLength()));
      return Bytes.of(encoded.array(), encoded.arrayOffset(), encoded.limit());
    } catch (CharacterCodingException e) {
      throw malformed(field + " holds half of a surrogate pair, which is not text");
    }
  }

  private Bytes base64(String field) {
    return Spelling.fromBase64(json.getString())
        .orElseThrow(() -> malformed(field + Spelling.NOT_BASE64));
  }

  private Failure malformed(String problem) {
    return KvErrors.malformed(here() + problem);
  }

  private String here() {
    return "ops[" + operations.size() + "]: ";
  }
}
