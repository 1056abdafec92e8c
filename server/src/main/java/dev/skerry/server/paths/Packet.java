package dev.skerry.server.paths;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.json.JsonReader;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.pipeline.InFlight;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A request, with the type of every known field checked. A null field counts as missing. */
final class Packet {
  private static final long DEFAULT_TIMEOUT_MILLIS = 10_000;

  private enum Kind {
    TEXT,
    ANY,
    NUMBER,
    COUNT,
    FLAG
  }

  private static final Map<String, Kind> FIELDS = fields();

  final InFlight.Ticket ticket;

  private final long receivedNanos;
  private final Map<String, JsonText> fields = new HashMap<>();

  /** Throws a {@link Failure} whose message is the detail of {@code Invalid JSON}. */
  Packet(byte[] text, long receivedNanos, InFlight.Ticket ticket) {
    this.receivedNanos = receivedNanos;
    this.ticket = ticket;
    JsonReader.readObject(text, FIELDS::containsKey, this::take);
    if (optional("id") == null || optional("operation") == null) {
      throw malformed("id and operation are required");
    }
  }

  private static Map<String, Kind> fields() {
    var kinds = new HashMap<>(Map.of("amount", Kind.NUMBER, "returnValue", Kind.FLAG));
    List.of("id", "operation", "sessionId", "table", "key", "login", "password", "after")
        .forEach(name -> kinds.put(name, Kind.TEXT));
    List.of("value", "element", "defaultValue").forEach(name -> kinds.put(name, Kind.ANY));
    List.of("time", "timeoutMs", "limit").forEach(name -> kinds.put(name, Kind.COUNT));
    return kinds;
  }

  private void take(String name, JsonText value) {
    boolean fits =
        switch (requireNonNull(FIELDS.get(name))) {
          case ANY -> true;
          case TEXT -> value.is(JsonText.Type.STRING);
          case NUMBER -> value.is(JsonText.Type.NUMBER);
          case FLAG -> value.is(JsonText.Type.TRUE) || value.is(JsonText.Type.FALSE);
          case COUNT -> value.is(JsonText.Type.NUMBER) && unsigned(value).isPresent();
        };
    // Clients log in again and repeat a request whose error has the word "session" in it.
    var shown = name.equals("sessionId") ? "the id of the login" : name;
    if (!fits && !value.is(JsonText.Type.NULL)) {
      throw malformed(shown + " has the wrong type");
    }
    if (fields.put(name, value) != null) {
      throw malformed(shown + " is given twice");
    }
  }

  /** Counts past 63 bits are all the same to their users. */
  private static OptionalLong unsigned(JsonText number) {
    try {
      long count = Long.parseUnsignedLong(number.toString());
      return OptionalLong.of(count < 0 ? Long.MAX_VALUE : count);
    } catch (NumberFormatException e) {
      return OptionalLong.empty();
    }
  }

  private static Failure malformed(String detail) {
    return new Failure(Failure.Code.MALFORMED, detail);
  }

  @Nullable JsonText optional(String name) {
    var value = fields.get(name);
    return value == null || value.is(JsonText.Type.NULL) ? null : value;
  }

  JsonText any(String name) {
    return fields.getOrDefault(name, JsonText.NULL);
  }

  /** Empty if it is missing. */
  Bytes text(String name) {
    var value = optional(name);
    return value == null ? Bytes.EMPTY : value.string();
  }

  long count(String name, long byDefault) {
    var value = optional(name);
    return value == null ? byDefault : unsigned(value).orElseThrow();
  }

  long ageNanos() {
    return System.nanoTime() - receivedNanos;
  }

  /** Any thread. */
  void checkDeadline() {
    long timeout = count("timeoutMs", 0);
    if (ageNanos()
        > TimeUnit.MILLISECONDS.toNanos(timeout == 0 ? DEFAULT_TIMEOUT_MILLIS : timeout)) {
      throw new Failure(Failure.Code.INVALID, "deadline exceeded");
    }
  }
}
