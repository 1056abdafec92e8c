package dev.skerry.features.scopes;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.commands.Guard;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;

/** {@code event.*} and {@code consumer.*}. */
public final class EventActions {
  static final KeySpace<Bytes, Long> CONSUMERS =
      new KeySpace<>(20, KeySpace.Kind.METERED, Codec.ESCAPED, Codec.NUMBER);

  private EventActions() {}

  public static void register(Actions actions) {
    Guard reader = (grants, _) -> grants.require(Grants.Permission.READ, "events");
    Guard writer = (grants, _) -> grants.require(Grants.Permission.WRITE, "events");
    actions.scan(
        "event.read",
        reader,
        payload -> {
          long after = payload.only("after", "limit").number("after", 0);
          int limit = limitOf(payload);
          return rows -> page(rows, after, limit);
        });
    actions.drain(
        "event.trim",
        Guard.ADMIN,
        payload -> {
          long through = payload.only("through").number("through");
          return txn -> trim(txn, through);
        });
    actions.scan(
        "consumer.read",
        reader,
        payload -> {
          var name = payload.text("name", 256);
          int limit = limitOf(payload);
          return rows -> page(rows, rows.get(CONSUMERS, name).orElse(0L), limit);
        });
    actions.drain(
        "consumer.ack",
        writer,
        payload -> {
          var name = payload.text("name", 256);
          long sequence = payload.number("sequence");
          return txn -> acknowledge(txn, name, sequence);
        });
  }

  private static int limitOf(Payload payload) {
    return (int) payload.number("limit", 1, 1000, 100);
  }

  private static JsonText page(Rows rows, long after, int limit) {
    var bounds = Event.LOG.bounds(rows);
    if (after < bounds.floor()) {
      throw new Failure(
          Failure.Code.HISTORY_UNAVAILABLE,
          "events up to " + bounds.floor() + " have been removed");
    }
    var page = JsonBuilder.object().name("events").open('[');
    if (after < bounds.head()) {
      Event.LOG.read(
          rows,
          after,
          entry -> {
            var event = entry.content();
            long count = entry.sequence() - after;
            if (count > 1
                && page.length() + event.data().length() > Actions.MAX_RESULT_BYTES - 4096) {
              return false;
            }
            page.open('{')
                .put("sequence", entry.sequence())
                .put("timestamp_ms", entry.time())
                .put("kind", event.kind());
            page.put("resource", event.resource()).put("data", event.data()).close('}');
            return count < limit;
          });
    }
    return page.close(']').put("latest", bounds.head()).put("oldest", bounds.floor() + 1).build();
  }

  private static JsonText trim(Txn txn, long through) {
    long before = Event.LOG.bounds(txn).floor();
    Event.LOG.trim(txn, through);
    long floor = Event.LOG.bounds(txn).floor();
    return JsonBuilder.object().put("trimmed", floor - before).put("through", floor).build();
  }

  private static JsonText acknowledge(Txn txn, Bytes name, long sequence) {
    long current = txn.get(CONSUMERS, name).orElse(0L);
    if (sequence < current || sequence > Event.latest(txn)) {
      throw new Failure(
          Failure.Code.CONFLICT,
          "sequence must be from %d to %d".formatted(current, Event.latest(txn)));
    }
    txn.put(CONSUMERS, name, sequence);
    return JsonBuilder.object().put("sequence", sequence).build();
  }
}
