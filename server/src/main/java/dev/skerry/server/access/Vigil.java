package dev.skerry.server.access;

import dev.skerry.engine.Failure;
import dev.skerry.engine.shard.Shard;
import io.netty.channel.EventLoop;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** Tells a long-lived connection when its token expires or is revoked. Event loop only. */
public final class Vigil {
  private final Shard shard;
  private final Caller caller;
  private final EventLoop loop;
  private final Runnable valid;
  private final Consumer<Failure> ended;
  private CompletableFuture<Void> doubt = new CompletableFuture<>();
  private boolean verified;
  private boolean stopped;

  /** {@code valid} runs each time that the token has been found good. */
  public Vigil(
      Shard shard, Caller caller, EventLoop loop, Runnable valid, Consumer<Failure> ended) {
    this.shard = shard;
    this.caller = caller;
    this.loop = loop;
    this.valid = valid;
    this.ended = ended;
  }

  /**
   * False from the moment that a revocation may have been committed, until that has been looked
   * into.
   */
  public boolean isSure() {
    var claims = caller.claims();
    if (claims != null && claims.expiresAt() <= caller.time().wallMillis()) {
      doubt.complete(null);
    }
    return verified && !doubt.isDone();
  }

  public void start() {
    verified = caller.claims() == null;
    var claims = caller.claims();
    if (claims == null) {
      valid.run();
      return;
    }
    var event = shard.watches().next(claims.revoked());
    doubt = event;
    var expiry =
        loop.schedule(
            () -> event.complete(null),
            claims.expiresAt() - caller.time().wallMillis(),
            TimeUnit.MILLISECONDS);
    var _ = event.thenRun(() -> expiry.cancel(false));
    var _ =
        caller
            .verify(shard)
            .whenCompleteAsync(
                (_, cause) -> {
                  if (stopped) {
                    return;
                  }
                  if (cause == null) {
                    var _ = event.thenRunAsync(this::lookAgain, loop);
                    verified = true;
                    valid.run();
                  } else {
                    stop();
                    ended.accept(Failure.from(cause));
                  }
                },
                loop);
  }

  private void lookAgain() {
    if (!stopped) {
      start();
    }
  }

  public void stop() {
    stopped = true;
    doubt.complete(null);
  }
}
