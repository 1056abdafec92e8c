package dev.skerry.server.kv;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.skerry.engine.Scope;
import dev.skerry.engine.WriteId;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.shard.Shard;
import dev.skerry.engine.shard.WriteStatus;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.kv.Condition;
import dev.skerry.features.kv.KeyLimits;
import dev.skerry.features.kv.Operation;
import dev.skerry.features.kv.WriteKeys;
import dev.skerry.server.access.Caller;
import dev.skerry.server.http.Exchange;
import dev.skerry.server.http.Json;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The writer's side: puts, deletes, batches and the status of a write. */
final class KvWrites {
  private static final AsciiString IDEMPOTENCY_KEY = AsciiString.cached("idempotency-key");
  private static final Pattern REQUEST_ID = Pattern.compile("\\P{Cntrl}{1,256}");

  /** Parsing or hashing more than this would hold up the loop's other connections. */
  private static final int ON_LOOP_BYTES = 32 << 10;

  private static final int BATCH_MEMORY_PER_BYTE = 4;

  private final Shard shard;
  private final Scope scope;
  private final Executor parsers;

  KvWrites(Shard shard, Scope scope, Executor parsers) {
    this.shard = shard;
    this.scope = scope;
    this.parsers = parsers;
  }

  void put(Exchange exchange, Caller caller, Bytes key, Query query) {
    var ttl = query.text("ttl");
    long ttlNanos = ttl == null ? 0 : Durations.parse("ttl", ttl);
    var condition = EntityTags.condition(exchange.headers());
    var requestId = requestId(exchange);
    Operation.put(key, Bytes.EMPTY, ttlNanos).check(); // Spares the client sending a doomed body.
    exchange.readBody(
        KeyLimits.VALUE_BYTES,
        1,
        body -> {
          var put = List.of(Operation.put(key, Bytes.of(body), ttlNanos));
          submit(
              exchange,
              caller,
              requestId == null ? 0 : body.length,
              () -> new WriteKeys(put, condition, requestId));
        });
  }

  void delete(Exchange exchange, Caller caller, Bytes key) {
    var condition = EntityTags.condition(exchange.headers());
    submit(
        exchange,
        caller,
        new WriteKeys(List.of(Operation.delete(key)), condition, requestId(exchange)));
  }

  void batch(Exchange exchange, Caller caller) {
    if (!EntityTags.condition(exchange.headers()).isNone()) {
      throw KvErrors.malformed("If-Match and If-None-Match apply to one key, not to a batch");
    }
    var requestId = requestId(exchange);
    exchange.readBody(
        BatchParser.MAX_BODY_BYTES,
        BATCH_MEMORY_PER_BYTE,
        body ->
            submit(
                exchange,
                caller,
                body.length,
                () -> new WriteKeys(BatchParser.parse(body), Condition.NONE, requestId)));
  }

  private static @Nullable Bytes requestId(Exchange exchange) {
    var id = exchange.headers().get(IDEMPOTENCY_KEY);
    if (id == null || id.isEmpty()) {
      return null;
    }
    if (!REQUEST_ID.matcher(id).matches()) {
      throw KvErrors.malformed("Idempotency-Key may be 256 bytes, with no control character");
    }
    return Bytes.of(id.getBytes(ISO_8859_1));
  }

  private void submit(
      Exchange exchange, Caller caller, int bytesToRead, Supplier<WriteKeys> prepare) {
    if (bytesToRead <= ON_LOOP_BYTES) {
      submit(exchange, caller, prepare.get());
    } else {
      parsers.execute(
          () ->
              exchange.attempt(
                  () -> {
                    var write = prepare.get();
                    exchange
                        .loop()
                        .execute(() -> exchange.attempt(() -> submit(exchange, caller, write)));
                  }));
    }
  }

  private void submit(Exchange exchange, Caller caller, WriteKeys write) {
    caller.require(
        grants -> write.forEachKey(key -> grants.requireKey(Grants.Permission.WRITE, key)));
    var command = caller.claims() == null ? write : write.after(caller::checkStillValid);
    var preferences = Preferences.of(exchange.headers());
    new WriteAnswer(exchange, preferences, shard.submit(scope, command)).await();
  }

  void status(Exchange exchange, Caller caller, String spelt) {
    var parts = spelt.split("\\.", 3);
    long epoch = Query.wholeNumber(parts[0]).orElse(0);
    long sequence = parts.length == 2 ? Query.wholeNumber(parts[1]).orElse(0) : 0;
    if (epoch == 0 || sequence == 0) {
      exchange.respond(badWriteId("a write id is two positive numbers, such as 7.10442"));
    } else {
      var checked =
          shard
              .reads()
              .lookUp(
                  scope,
                  rows -> {
                    caller.checkStillValid(rows);
                    return caller;
                  });
      exchange.respondWhenDone(
          checked
              .thenCompose(_ -> shard.statusOf(new WriteId(epoch, sequence)))
              .thenApply(KvWrites::describe));
    }
  }

  private static FullHttpResponse describe(WriteStatus status) {
    return switch (status) {
      case WriteStatus.Committed(long revision) ->
          Json.small(
              HttpResponseStatus.OK,
              json ->
                  json.writeStringProperty("status", "committed")
                      .writeStringProperty("revision", Long.toString(revision)));
      case WriteStatus.Pending _ -> KvErrors.retrySoon(plainStatus("pending"));
      case WriteStatus.NotCommitted _ -> plainStatus("not_committed");
      case WriteStatus.Unknown _ -> plainStatus("unknown");
      case WriteStatus.NeverIssued _ -> badWriteId("no write has been given this id");
    };
  }

  private static FullHttpResponse plainStatus(String status) {
    return Json.small(HttpResponseStatus.OK, json -> json.writeStringProperty("status", status));
  }

  private static FullHttpResponse badWriteId(String message) {
    return KvErrors.error(HttpResponseStatus.BAD_REQUEST, "bad_write_id", message);
  }
}
