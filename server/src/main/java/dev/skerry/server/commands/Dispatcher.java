package dev.skerry.server.commands;

import dev.skerry.engine.Failure;
import dev.skerry.engine.shard.Shard;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Sender;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.access.Caller;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Takes a command through its checks to the shard. Any thread may call it. */
final class Dispatcher {
  private static final Executor SHORTLY =
      CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS);

  private final Shard shard;
  private final Actions actions;
  private final Waiters waiters = new Waiters();

  Dispatcher(Shard shard, Actions actions) {
    this.shard = shard;
    this.actions = actions;
    shard.watches().listen(waiters);
  }

  CompletableFuture<JsonText> run(Envelope envelope, Caller caller, Client client) {
    try {
      return run(prepare(envelope, caller, client));
    } catch (Failure refusal) {
      // A revoked token is told so before it is told what it may not do.
      return caller.verify(shard).thenCompose(_ -> CompletableFuture.failedFuture(refusal));
    }
  }

  Call prepare(Envelope envelope, Caller caller, Client client) {
    caller.requireScope(envelope.scope());
    var step =
        actions.prepare(envelope.action(), envelope.payload().by(new Sender(caller.grants())));
    return new Call(shard, envelope, step, caller, client);
  }

  /** The command has its place in the order by the time this returns. */
  CompletableFuture<JsonText> run(Call call) {
    return switch (call.step()) {
      case Step.Read read -> call.read(read);
      case Step.Write(var change, boolean drains) ->
          call.write(drains, change.andThen(Optional::of)).thenApply(Optional::orElseThrow);
      case Step.Poll poll -> new Polling(call, poll, waiters).start();
      case Step.LongWrite work -> {
        var answer = new CompletableFuture<JsonText>();
        var started =
            call.write(
                false,
                txn -> {
                  work.start().accept(txn, call.envelope().requestId());
                  return work.outcome().apply(txn);
                });
        follow(started, answer, () -> call.write(true, work.outcome()));
        yield answer;
      }
    };
  }

  private static void follow(
      CompletableFuture<Optional<JsonText>> asked,
      CompletableFuture<JsonText> answer,
      Supplier<CompletableFuture<Optional<JsonText>>> askAgain) {
    var _ =
        asked.whenComplete(
            (result, cause) -> {
              if (cause != null) {
                answer.completeExceptionally(cause);
              } else {
                result.ifPresentOrElse(
                    answer::complete,
                    () -> SHORTLY.execute(() -> follow(askAgain.get(), answer, askAgain)));
              }
            });
  }
}
