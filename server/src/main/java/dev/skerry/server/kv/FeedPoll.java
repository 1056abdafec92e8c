package dev.skerry.server.kv;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.shard.Shard;
import dev.skerry.features.kv.Feed;
import dev.skerry.features.kv.ReadFeed;
import dev.skerry.server.access.Caller;
import dev.skerry.server.http.Exchange;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** One request for the feed, held while it is caught up and the client is willing to wait. */
final class FeedPoll {
  private final Exchange exchange;
  private final Caller caller;
  private final Shard shard;
  private final Scope scope;
  private CompletableFuture<Void> nextChange = new CompletableFuture<>();
  private volatile boolean waiting;

  FeedPoll(Exchange exchange, Caller caller, Shard shard, Scope scope) {
    this.caller = caller;
    this.exchange = exchange;
    this.shard = shard;
    this.scope = scope;
  }

  void start(ReadFeed read, Duration patience) {
    waiting = true;
    if (patience.isZero()) {
      stopWaiting();
    } else {
      exchange.idleAtMost(patience, this::stopWaiting);
    }
    poll(read);
  }

  private void stopWaiting() {
    waiting = false;
    KvReads.limitReadTime(exchange);
    nextChange.complete(null);
  }

  /** Event loop only. The watch comes first, so a commit during the read is not missed. */
  private void poll(ReadFeed read) {
    var change = waiting ? shard.watches().next(Feed.changed(scope)) : nextChange;
    nextChange = change;
    var _ =
        shard
            .reads()
            .scan(scope, rows -> answerOrHold(read, rows))
            .whenComplete(
                (held, cause) -> {
                  if (cause != null) {
                    exchange.fail(cause);
                  }
                  if (cause == null && held.isPresent()) {
                    var _ = change.thenRunAsync(() -> poll(held.get()), exchange.loop());
                  } else {
                    change.complete(null);
                  }
                });
  }

  /** Returns the read to repeat after the next change, if it has not answered. */
  private Optional<ReadFeed> answerOrHold(ReadFeed read, Rows rows) {
    caller.checkStillValid(rows);
    var result = read.read(rows);
    if (waiting && result instanceof ReadFeed.Page page && page.changes().isEmpty()) {
      return Optional.of(new ReadFeed(page.next(), read.limit()));
    }
    exchange.respond(KvReads.stamp(render(result), rows));
    return Optional.empty();
  }

  private FullHttpResponse render(ReadFeed.Result result) {
    return switch (result) {
      case ReadFeed.Page page -> Pages.feed(exchange, page);
      case ReadFeed.Expired(var oldest) ->
          KvErrors.error(
              HttpResponseStatus.GONE,
              "cursor_expired",
              "changes after this cursor are past their retention",
              "oldest",
              oldest);
      case ReadFeed.Off _ ->
          KvErrors.error(
              HttpResponseStatus.NOT_FOUND,
              "change_feed_off",
              "this database keeps no change feed");
    };
  }
}
