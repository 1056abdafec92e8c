package dev.skerry.server.paths;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.documents.Document;
import dev.skerry.features.documents.Documents;
import dev.skerry.features.documents.Draft;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Checks a data operation in the protocol's order, and says what it does to the documents. */
final class PathOperations {
  static final int MAX_ROWS = 10_000;
  static final JsonText SUCCESS = JsonText.literal("{\"success\":true}");

  private static final Pattern TABLE = Pattern.compile("[A-Za-z_][A-Za-z0-9_]{0,62}");
  private static final Bytes DEFAULT_TABLE = Bytes.utf8("json");
  private static final Set<String> KEYED =
      Set.of("get", "has", "set", "cache", "delete", "add", "sub", "push", "pull");
  private static final int MAX_SEGMENTS = 32;
  private static final int MAX_KEY_BYTES = 255;
  private static final long DEFAULT_TTL_MILLIS = 60_000;
  private static final long LONGEST_TTL_MILLIS = Duration.ofDays(30).toMillis();

  private final Packet packet;
  private final Bytes id;
  private final FieldPath path;

  private PathOperations(Packet packet) {
    this.packet = packet;
    var key = packet.text("key");
    if (key.isEmpty()) {
      throw refusal("key is required");
    }
    // Looking at the start is enough to refuse a huge key, though perhaps for another of its
    // faults.
    var segments = FieldPath.split(key.slice(0, Math.min(key.length(), 1 << 16)));
    if (segments.hasEmptyName()) {
      throw refusal("malformed key");
    }
    if (segments.size() > MAX_SEGMENTS) {
      throw refusal("key nesting too deep");
    }
    if (key.length() > MAX_KEY_BYTES) {
      throw refusal("key too long");
    }
    id = segments.names().getFirst();
    path = new FieldPath(segments.names().subList(1, segments.size()));
  }

  static PathCall of(String operation, Packet packet) {
    if (KEYED.contains(operation)) {
      return new PathOperations(packet).keyed(operation);
    }
    return switch (operation) {
      case "all" -> all(packet);
      case "deleteAll" -> new PathCall.DeleteAll(tableOf(packet));
      default -> throw refusal("Unknown operation: " + operation);
    };
  }

  private static PathCall all(Packet packet) {
    boolean after = packet.optional("after") != null;
    long limit = packet.count("limit", 0);
    var first =
        new Documents.Address(
            tableOf(packet), after ? packet.text("after").successor() : Bytes.EMPTY);
    return new PathCall.All(
        first,
        limit == 0 || limit > MAX_ROWS ? MAX_ROWS : (int) limit,
        after || packet.optional("limit") != null);
  }

  private PathCall keyed(String operation) {
    return switch (operation) {
      case "get" ->
          read(
              document ->
                  Objects.requireNonNullElse(
                      document.map(found -> found.at(path)).orElse(null),
                      packet.any("defaultValue")));
      case "has" ->
          read(
              document ->
                  JsonText.of(document.filter(found -> found.holdsValueAt(path)).isPresent()));
      case "set" -> write(0, true, this::set);
      case "cache" -> write(ttl(), true, this::set);
      case "delete" ->
          write(0, false, draft -> success("existed", JsonText.of(draft.delete(path))));
      case "add", "sub" -> {
        double amount = operation.equals("add") ? amount() : -amount();
        yield write(
            0,
            true,
            draft ->
                success("value", draft.compute(path, number -> Draft.floatSum(number, amount))));
      }
      case "push" -> write(0, true, draft -> onArray(draft, draft::push));
      default -> write(0, true, draft -> onArray(draft, draft::pull));
    };
  }

  private JsonText set(Draft draft) {
    draft.set(path, packet.any("value"));
    return SUCCESS;
  }

  private JsonText onArray(Draft draft, BiConsumer<FieldPath, JsonText> change) {
    change.accept(path, packet.any("element"));
    return returnsArray() ? success("value", draft.at(path)) : SUCCESS;
  }

  private boolean returnsArray() {
    return packet.any("returnValue").is(JsonText.Type.TRUE);
  }

  private double amount() {
    var given = packet.optional("amount");
    double amount = given == null ? 1 : Double.parseDouble(given.toString());
    if (!Double.isFinite(amount)) {
      throw refusal("amount must be finite");
    }
    return amount;
  }

  private long ttl() {
    long millis = packet.count("time", DEFAULT_TTL_MILLIS);
    if (millis < 1 || millis > LONGEST_TTL_MILLIS) {
      throw refusal("ttl must be between 1ms and 30 days");
    }
    return millis;
  }

  private PathCall read(Function<Optional<Document>, JsonText> query) {
    var address = new Documents.Address(tableOf(packet), id);
    return new PathCall.Read(address, rows -> query.apply(Documents.find(rows, address)));
  }

  private PathCall write(long ttlMillis, boolean grows, Function<Draft, JsonText> change) {
    var address = new Documents.Address(tableOf(packet), id);
    var edit = new Documents.Edit(address, Documents.Style.PATH, List.of(path), ttlMillis, null);
    return new PathCall.Write(
        address, txn -> Documents.edit(txn, edit, change).result(), grows, returnsArray());
  }

  private static Bytes tableOf(Packet packet) {
    var table = packet.optional("table") == null ? DEFAULT_TABLE : packet.text("table");
    if (!TABLE.matcher(table.toString()).matches()) {
      throw refusal("table name must match " + TABLE.pattern());
    }
    return table;
  }

  static JsonText success(String name, @Nullable JsonText value) {
    return JsonBuilder.object().put("success", true).put(name, value).build();
  }

  static Failure refusal(String error) {
    return new Failure(Failure.Code.INVALID, error);
  }
}
