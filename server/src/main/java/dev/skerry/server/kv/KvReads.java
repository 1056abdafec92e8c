package dev.skerry.server.kv;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Range;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.shard.Shard;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.kv.Condition;
import dev.skerry.features.kv.Keys;
import dev.skerry.features.kv.ReadFeed;
import dev.skerry.features.kv.ScanKeys;
import dev.skerry.server.access.Caller;
import dev.skerry.server.http.Exchange;
import dev.skerry.server.http.Responses;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.util.AsciiString;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The reader's side: one key, a scan, or the feed. */
final class KvReads {
  private static final AsciiString REVISION = AsciiString.cached("isledb-revision");
  private static final AsciiString MIN_REVISION = AsciiString.cached("isledb-min-revision");
  private static final Duration CATCH_UP_TIME = Duration.ofSeconds(5);
  private static final Duration READ_TIME = Duration.ofSeconds(60);
  private static final Duration LONGEST_POLL = Duration.ofSeconds(60);

  private final Shard shard;
  private final Scope scope;

  KvReads(Shard shard, Scope scope) {
    this.shard = shard;
    this.scope = scope;
  }

  void get(Exchange exchange, Caller caller, Bytes key) {
    if (key.isEmpty()) {
      throw KvErrors.malformed("the key is empty; to list keys, leave out the last slash");
    }
    caller.require(grants -> grants.requireKey(Grants.Permission.READ, key));
    var condition = EntityTags.condition(exchange.headers());
    var read = checkedAndStamped(caller, rows -> value(exchange, rows, key, condition));
    whenFresh(exchange, () -> answer(exchange, shard.reads().lookUp(scope, read)));
  }

  private static FullHttpResponse value(
      Exchange exchange, Rows rows, Bytes key, Condition condition) {
    var found = Keys.find(rows, key);
    if (found.isEmpty()) {
      return KvErrors.error(HttpResponseStatus.NOT_FOUND, "key_not_found", "no such key");
    }
    var row = found.get();
    condition.checkRequired(found);
    if (condition.forbids(found)) {
      return EntityTags.tag(Responses.empty(HttpResponseStatus.NOT_MODIFIED), row.version());
    }
    var value =
        exchange.method().equals(HttpMethod.HEAD) ? Bytes.EMPTY : Keys.valueOf(rows, key, row);
    var response =
        Responses.of(
            HttpResponseStatus.OK,
            HttpHeaderValues.APPLICATION_OCTET_STREAM,
            Unpooled.wrappedBuffer(value.array(), value.offset(), value.length()));
    if (value.length() != row.length()) {
      HttpUtil.setContentLength(response, row.length());
    }
    return EntityTags.tag(response, row.version());
  }

  void scan(Exchange exchange, Caller caller, Query query) {
    var scan =
        new ScanKeys(
            ScanKeys.range(
                query.bytes("prefix"),
                query.bytes("start"),
                query.bytes("end"),
                query.flag("reverse")),
            query.limit(ScanKeys.DEFAULT_LIMIT, ScanKeys.MAX_LIMIT),
            query.text("page"),
            query.flag("keys_only"));
    caller.require(grants -> grants.requireKeys(Grants.Permission.READ, scan.range()));
    var read = checkedAndStamped(caller, rows -> Pages.scan(exchange, scan.read(rows)));
    whenFresh(exchange, () -> answer(exchange, shard.reads().scan(scope, read)));
  }

  void feed(Exchange exchange, Caller caller, Query query) {
    caller.require(grants -> grants.requireKeys(Grants.Permission.READ, Range.of(null, null)));
    var from = query.text("from");
    if (from == null) {
      throw KvErrors.malformed("from is required: oldest, head or a cursor");
    }
    var read = new ReadFeed(from, query.limit(ReadFeed.DEFAULT_LIMIT, ReadFeed.MAX_LIMIT));
    var wait = query.text("wait");
    var patience = Duration.ofNanos(wait == null ? 0 : Durations.parse("wait", wait));
    if (patience.isNegative() || patience.compareTo(LONGEST_POLL) > 0) {
      throw KvErrors.malformed("wait must be from 0 to 60s");
    }
    whenFresh(exchange, () -> new FeedPoll(exchange, caller, shard, scope).start(read, patience));
  }

  private static Function<Rows, FullHttpResponse> checkedAndStamped(
      Caller caller, Function<Rows, FullHttpResponse> read) {
    return rows -> {
      caller.checkStillValid(rows);
      return stamp(read.apply(rows), rows);
    };
  }

  static FullHttpResponse stamp(FullHttpResponse response, Rows rows) {
    response.headers().add(REVISION, Long.toString(rows.revision()));
    return response;
  }

  private static void answer(Exchange exchange, CompletableFuture<FullHttpResponse> read) {
    if (!read.isDone()) {
      limitReadTime(exchange);
    }
    exchange.respondWhenDone(read);
  }

  static void limitReadTime(Exchange exchange) {
    exchange.limitTo(
        READ_TIME,
        () -> exchange.fail(new Failure(Failure.Code.UNAVAILABLE, "the read took too long")));
  }

  /** Runs the read on the event loop, once the store has the revision that the client asked for. */
  private void whenFresh(Exchange exchange, Runnable read) {
    var header = exchange.headers().get(MIN_REVISION);
    if (header == null) {
      read.run();
      return;
    }
    long revision = Query.wholeNumber(header).orElse(-1);
    if (revision < 0) {
      throw KvErrors.malformed("Isledb-Min-Revision must be a revision");
    }
    var reached = shard.watches().revision(revision);
    exchange.idleAtMost(
        CATCH_UP_TIME,
        () ->
            reached.completeExceptionally(
                new Failure(
                    Failure.Code.UNAVAILABLE, "this server has not reached revision " + revision)));
    var _ =
        reached.whenCompleteAsync(
            (_, cause) -> exchange.attempt(cause == null ? read : () -> exchange.fail(cause)),
            exchange.loop());
  }
}
