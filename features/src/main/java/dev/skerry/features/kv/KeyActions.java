package dev.skerry.features.kv;

import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.commands.Guard;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** {@code kv.*}: the keys of any scope, also inside transactions. */
public final class KeyActions {
  private KeyActions() {}

  public static void register(Actions actions) {
    Guard writer = (grants, payload) -> grants.requireKey(Grants.Permission.WRITE, keyIn(payload));
    actions.lookUp(
        "kv.get",
        (grants, payload) -> grants.requireKey(Grants.Permission.READ, keyIn(payload)),
        KeyActions::get);
    actions.write("kv.put", writer, KeyActions::put);
    actions.drain("kv.delete", writer, KeyActions::delete);
    actions.scan(
        "kv.scan",
        (grants, payload) -> grants.requireKeys(Grants.Permission.READ, rangeIn(payload)),
        KeyActions::scan);
  }

  private static @Nullable Bytes bytesIn(Payload payload, String field) {
    var encoded = field + "_base64";
    if (payload.has(field) && payload.has(encoded)) {
      throw Payload.invalid("give " + field + " or " + encoded + ", not both");
    }
    if (payload.has(encoded)) {
      return Spelling.fromBase64(payload.string(encoded).toString())
          .orElseThrow(() -> Payload.invalid(encoded + Spelling.NOT_BASE64));
    }
    return payload.has(field) ? payload.string(field) : null;
  }

  private static Bytes keyIn(Payload payload) {
    var key = Objects.requireNonNullElse(bytesIn(payload, "key"), Bytes.EMPTY);
    Operation.delete(key).check();
    return key;
  }

  private static Range<Bytes> rangeIn(Payload payload) {
    return ScanKeys.range(
        bytesIn(payload, "prefix"),
        bytesIn(payload, "start"),
        bytesIn(payload, "end"),
        payload.flag("reverse", false));
  }

  private static Function<Rows, JsonText> get(Payload payload) {
    var key = keyIn(payload.only("key", "key_base64"));
    return rows ->
        Keys.find(rows, key)
            .map(
                row ->
                    describe(
                            JsonBuilder.object(),
                            new ScanKeys.Item(key, Keys.valueOf(rows, key, row), row.expiresAt()))
                        .put("version", row.version())
                        .build())
            .orElse(JsonText.NULL);
  }

  private static Function<Txn, JsonText> put(Payload payload) {
    payload.only("key", "key_base64", "value", "value_base64", "ttl_ms", "expected_version");
    long ttlNanos =
        TimeUnit.MILLISECONDS.toNanos(payload.number("ttl_ms", 1, Long.MAX_VALUE / 1_000_000, 0));
    var write =
        write(
            payload,
            Operation.put(
                keyIn(payload),
                Objects.requireNonNullElse(bytesIn(payload, "value"), Bytes.EMPTY),
                ttlNanos));
    return txn -> JsonBuilder.object().put("version", write.run(txn).version()).build();
  }

  private static Function<Txn, JsonText> delete(Payload payload) {
    var key = keyIn(payload.only("key", "key_base64", "expected_version"));
    var write = write(payload, Operation.delete(key));
    return txn -> {
      boolean present = Keys.find(txn, key).isPresent();
      write.run(txn);
      return JsonBuilder.object().put("deleted", present).build();
    };
  }

  private static WriteKeys write(Payload payload, Operation operation) {
    long version = payload.number("expected_version", -1);
    var condition =
        version < 0
            ? Condition.NONE
            : version == 0
                ? new Condition(null, Versions.ANY)
                : new Condition(new Versions(false, List.of(version)), null);
    return new WriteKeys(List.of(operation), condition, null);
  }

  private static Function<Rows, JsonText> scan(Payload payload) {
    payload.only(
        "prefix",
        "prefix_base64",
        "start",
        "start_base64",
        "end",
        "end_base64",
        "limit",
        "page",
        "reverse",
        "keys_only");
    var scan =
        new ScanKeys(
            rangeIn(payload),
            (int) payload.number("limit", 1, ScanKeys.MAX_LIMIT, ScanKeys.DEFAULT_LIMIT),
            payload.has("page") ? payload.string("page").toString() : null,
            payload.flag("keys_only", false));
    return rows -> {
      var page = scan.read(rows);
      var answer = JsonBuilder.object().name("items").open('[');
      page.items().forEach(item -> describe(answer.open('{'), item).close('}'));
      answer.close(']');
      return (page.next() == null ? answer : answer.put("next_page", page.next())).build();
    };
  }

  private static JsonBuilder describe(JsonBuilder out, ScanKeys.Item item) {
    spell(out, "key", item.key());
    if (item.value() != null) {
      spell(out, "value", item.value());
    }
    return item.expiresAt() == 0 ? out : out.put("expires_at", Spelling.time(item.expiresAt()));
  }

  private static void spell(JsonBuilder out, String field, Bytes bytes) {
    if (Spelling.isText(bytes)) {
      out.put(field, bytes);
    } else {
      out.put(field + "_base64", Bytes.of(Base64.getEncoder().encode(bytes.toArray())));
    }
  }
}
