package dev.skerry.features.commands;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonReader;
import dev.skerry.features.json.JsonText;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The fields of a JSON object, each checked as it is asked for. Null is a wrong type. */
public final class Payload {
  private static final int NAME_BYTES = 256;

  private final @Nullable JsonText text;
  private Scopes.@Nullable Name scope;
  private @Nullable Sender sender;
  private final Map<String, JsonText> fields = new HashMap<>();

  public Payload(String what, JsonText text) {
    if (!text.is(JsonText.Type.OBJECT)) {
      throw invalid(what + " must be an object");
    }
    this.text = text;
    for (var members = text.entries(); members.next(); ) {
      fields.put(members.name().toString(), members.value());
    }
  }

  private Payload() {
    text = null;
  }

  /** The top level of a body, whose own text is never put together. */
  public static Payload parse(byte[] body) {
    var top = new Payload();
    JsonReader.readObject(body, _ -> true, top.fields::put);
    return top;
  }

  public static Failure invalid(String message) {
    return new Failure(Failure.Code.INVALID, message);
  }

  /** Records the scope that the command was sent to. */
  public Payload in(Scopes.Name addressed) {
    scope = addressed;
    return this;
  }

  public Scopes.Name scope() {
    return requireNonNull(scope);
  }

  public Payload by(Sender who) {
    sender = who;
    return this;
  }

  /** The admin, unless {@link #by} has named another. */
  public Sender sender() {
    sender = sender == null ? new Sender(null) : sender;
    return sender;
  }

  public JsonText asText() {
    return requireNonNull(text);
  }

  /** Refuses any other field, so that a mistyped guard never becomes an unguarded write. */
  public Payload only(String... known) {
    var allowed = Arrays.asList(known);
    for (var field : fields.keySet()) {
      if (!allowed.contains(field)) {
        throw invalid("unknown field \"%.40s\"; this takes %s".formatted(field, allowed));
      }
    }
    return this;
  }

  public boolean has(String field) {
    return fields.containsKey(field);
  }

  /** For the few fields in which null stands for the default. */
  public boolean hasValue(String field) {
    return has(field) && !any(field).is(JsonText.Type.NULL);
  }

  public @Nullable JsonText optional(String field) {
    return fields.get(field);
  }

  public JsonText any(String field) {
    var value = fields.get(field);
    if (value == null) {
      throw invalid(field + " is required");
    }
    return value;
  }

  public Payload object(String field) {
    return new Payload(field, any(field)).by(sender());
  }

  public List<JsonText> list(String field, int least, int most) {
    var elements = new ArrayList<JsonText>();
    var value = any(field);
    if (value.is(JsonText.Type.ARRAY)) {
      for (var entries = value.entries(); elements.size() <= most && entries.next(); ) {
        elements.add(entries.value());
      }
    }
    if (!value.is(JsonText.Type.ARRAY) || elements.size() < least || elements.size() > most) {
      throw invalid("%s must be an array of %d to %d entries".formatted(field, least, most));
    }
    return elements;
  }

  /** Any string, even an empty one. */
  public Bytes string(String field) {
    return string(field, any(field));
  }

  public static Bytes string(String what, JsonText value) {
    if (!value.is(JsonText.Type.STRING)) {
      throw invalid(what + " must be a string");
    }
    return value.string();
  }

  public Bytes text(String field, int maxBytes) {
    return sized(field, string(field), maxBytes);
  }

  public static Bytes sized(String what, Bytes text, int maxBytes) {
    if (text.isEmpty() || text.length() > maxBytes) {
      throw invalid(what + " must be 1 to " + maxBytes + " bytes");
    }
    return text;
  }

  public Bytes name(String field) {
    return name(field, string(field));
  }

  public static Bytes name(String what, Bytes text) {
    var characters = sized(what, text, NAME_BYTES).toString();
    for (int at = 0; at < characters.length(); at++) {
      if (Character.isISOControl(characters.charAt(at))) {
        throw invalid(what + " may hold no control character");
      }
    }
    return text;
  }

  public static FieldPath path(String what, Bytes dotted) {
    var path = FieldPath.split(name(what, dotted));
    if (path.hasEmptyName()) {
      throw invalid(what + " must be names joined by dots, none of them empty");
    }
    return path;
  }

  public FieldPath path(String field) {
    return path(field, string(field));
  }

  public List<FieldPath> distinctPaths(String field, int least, int most) {
    var paths =
        list(field, least, most).stream().map(entry -> path(field, string(field, entry))).toList();
    if (Set.copyOf(paths).size() < paths.size()) {
      throw invalid(field + " names a path twice");
    }
    return paths;
  }

  public long number(String field) {
    return number(field, 0, Long.MAX_VALUE);
  }

  public long number(String field, long least, long most) {
    var _ = any(field);
    return number(field, least, most, least);
  }

  public long number(String field, long byDefault) {
    return number(field, 0, Long.MAX_VALUE, byDefault);
  }

  public long number(String field, long least, long most, long byDefault) {
    if (!has(field)) {
      return byDefault;
    }
    long number = any(field).integer().orElse(-1);
    if (number < least || number > most) {
      throw invalid("%s must be an integer from %d to %d".formatted(field, least, most));
    }
    return number;
  }

  public boolean flag(String field, boolean byDefault) {
    var value = fields.getOrDefault(field, JsonText.of(byDefault));
    if (!value.is(JsonText.Type.TRUE) && !value.is(JsonText.Type.FALSE)) {
      throw invalid(field + " must be true or false");
    }
    return value.is(JsonText.Type.TRUE);
  }

  public String choice(String field, String... choices) {
    var chosen = string(field).toString();
    if (!Arrays.asList(choices).contains(chosen)) {
      throw invalid(field + " must be one of " + Arrays.toString(choices));
    }
    return chosen;
  }
}
