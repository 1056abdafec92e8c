package dev.skerry.server.commands;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Txn;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.shard.Shard;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.scopes.ScopedWrite;
import dev.skerry.server.access.Caller;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;

/** Takes a command through its checks to the shard. Any thread may call it. */
final class Dispatcher {
  private static final Executor SHORTLY =
      CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS);

  private final Shard shard;
  private final Actions actions;

  Dispatcher(Shard shard, Actions actions) {
    this.shard = shard;
    this.actions = actions;
  }

  CompletableFuture<JsonText> run(Envelope envelope, Caller caller) {
    if (caller.claims() == null) {
      return runChecked(envelope, caller);
    }
    // A revoked token is told so before it is told what it may not do.
    return shard
        .reads()
        .lookUp(
            Scope.SHARD,
            rows -> {
              caller.checkStillValid(rows);
              return caller;
            })
        .thenCompose(_ -> runChecked(envelope, caller));
  }

  private CompletableFuture<JsonText> runChecked(Envelope envelope, Caller caller) {
    caller.requireScope(envelope.scope());
    return switch (actions.prepare(envelope.action(), envelope.payload(), caller.grants())) {
      case Step.Read(var query, boolean scans) -> {
        Function<Rows, JsonText> scoped = rows -> query.apply(Scopes.enter(rows, envelope.scope()));
        yield scans
            ? shard.reads().scan(Scope.SHARD, scoped)
            : shard.reads().lookUp(Scope.SHARD, scoped);
      }
      case Step.Write(var change, boolean drains) ->
          submit(envelope, caller, drains, change.andThen(Optional::of))
              .thenApply(Optional::orElseThrow);
      case Step.LongWrite work ->
          submit(
                  envelope,
                  caller,
                  false,
                  txn -> {
                    work.start().accept(txn, envelope.requestId());
                    return work.outcome().apply(txn);
                  })
              .thenCompose(result -> finish(result, envelope, caller, work));
    };
  }

  private CompletableFuture<JsonText> finish(
      Optional<JsonText> result, Envelope envelope, Caller caller, Step.LongWrite work) {
    var answer = new CompletableFuture<JsonText>();
    if (result.isPresent()) {
      answer.complete(result.get());
    } else {
      askAgain(answer, () -> submit(envelope, caller, true, work.outcome()));
    }
    return answer;
  }

  private static void askAgain(
      CompletableFuture<JsonText> answer, Supplier<CompletableFuture<Optional<JsonText>>> ask) {
    SHORTLY.execute(
        () -> {
          var _ =
              ask.get()
                  .whenComplete(
                      (result, cause) -> {
                        if (cause != null) {
                          answer.completeExceptionally(cause);
                        } else {
                          result.ifPresentOrElse(answer::complete, () -> askAgain(answer, ask));
                        }
                      });
        });
  }

  private CompletableFuture<Optional<JsonText>> submit(
      Envelope envelope, Caller caller, boolean drains, Function<Txn, Optional<JsonText>> change) {
    var write =
        new ScopedWrite(
            envelope.scope(),
            envelope.request(),
            drains,
            envelope.payload().asText().length(),
            change);
    return shard.submit(Scope.SHARD, write.after(caller::checkStillValid)).settled();
  }
}
