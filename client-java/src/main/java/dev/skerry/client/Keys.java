package dev.skerry.client;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The scope's byte keys. A {@code String} stands for its UTF-8. */
public final class Keys {
  public record Entry(Bytes value, long version, @Nullable Instant expiresAt) {}

  /** {@code value} is null in a scan of keys only. */
  public record Item(Bytes key, @Nullable Bytes value, @Nullable Instant expiresAt) {
    static Item read(JsonNode item) {
      return new Item(
          requireNonNull(Bytes.in(item, "key")),
          Bytes.in(item, "value"),
          Json.optional(item.path("expires_at"), Instant.class).orElse(null));
    }
  }

  /** Which keys a scan reads. It is immutable. */
  public static final class Scan {
    private final ObjectNode fields;

    private Scan(ObjectNode fields) {
      this.fields = fields;
    }

    public static Scan all() {
      return new Scan(Json.object("limit", 1000));
    }

    public static Scan prefix(String prefix) {
      return prefix(Bytes.of(prefix));
    }

    public static Scan prefix(Bytes prefix) {
      return all().with("prefix_base64", prefix.base64());
    }

    /** Starts at this key. Not for a scan by prefix. */
    public Scan from(Bytes start) {
      return with("start_base64", start.base64());
    }

    /** Ends before this key. Not for a scan by prefix. */
    public Scan until(Bytes end) {
      return with("end_base64", end.base64());
    }

    public Scan reversed() {
      return with("reverse", true);
    }

    public Scan keysOnly() {
      return with("keys_only", true);
    }

    public Scan pageSize(int items) {
      return with("limit", items);
    }

    /** Continues from the {@link Page#next} of the same scan. */
    public Scan after(String cursor) {
      return with("page", cursor);
    }

    private Scan with(String field, Object value) {
      return new Scan(Json.with(fields, field, value));
    }
  }

  private final Actions actions;
  private final Endpoint endpoint;
  private final Supplier<String> token;

  Keys(Actions actions, Endpoint endpoint, Supplier<String> token) {
    this.actions = actions;
    this.endpoint = endpoint;
    this.token = token;
  }

  public Operation<Optional<Entry>> get(String key) {
    return get(Bytes.of(key));
  }

  public Operation<Optional<Entry>> get(Bytes key) {
    return on("kv.get", key)
        .optional(
            found -> {
              var item = Item.read(found);
              return new Entry(
                  requireNonNull(item.value()), found.path("version").asLong(), item.expiresAt());
            });
  }

  public Operation<Long> put(String key, String value) {
    return put(Bytes.of(key), Bytes.of(value));
  }

  /** Gives the key's new version. */
  public Operation<Long> put(Bytes key, Bytes value) {
    var put = on("kv.put", key).map(Actions.number("version"));
    return value.isText()
        ? put.with("value", value.toString())
        : put.with("value_base64", value.base64());
  }

  public Operation<Boolean> delete(String key) {
    return delete(Bytes.of(key));
  }

  /** Gives whether the key existed. */
  public Operation<Boolean> delete(Bytes key) {
    return on("kv.delete", key).map(Actions.flag("deleted"));
  }

  public Operation<Page<Item>> scan(Scan scan) {
    return actions
        .of("kv.scan", scan.fields)
        .map(
            page ->
                new Page<>(
                    Json.list(page.path("items"), Item::read),
                    Json.textOrNull(page.path("next_page"))));
  }

  /** The whole range. Each page is a snapshot of its own. */
  public Stream<Item> stream(Scan scan) {
    return Page.stream(cursor -> scan(cursor == null ? scan : scan.after(cursor)).run());
  }

  /**
   * The changes to the keys of the server's home scope, whatever the scope of this client.
   *
   * @param from {@link Feed#HEAD}, {@link Feed#OLDEST} or a saved {@link Feed#cursor}
   */
  public Feed feed(String from) {
    return new Feed(endpoint, token, from);
  }

  private Operation<JsonNode> on(String action, Bytes key) {
    return actions.of(action, "key_base64", key.base64());
  }
}
