package dev.skerry.server.commands;

import dev.skerry.engine.Command;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.Txn;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.shard.Shard;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.scopes.ScopedWrite;
import dev.skerry.server.access.Caller;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** A command that has passed its checks, and the ways to run it. Any thread may call them. */
record Call(Shard shard, Envelope envelope, Step step, Caller caller, Client client) {
  /** Reads what is committed now. */
  CompletableFuture<JsonText> read(Step.Read read) {
    Function<Rows, JsonText> query = rows -> answer(read, rows);
    return read.scans()
        ? shard.reads().scan(Scope.SHARD, query)
        : shard.reads().lookUp(Scope.SHARD, query);
  }

  /** Reads on the writer: after the writes queued so far, and before any later one. */
  CompletableFuture<JsonText> readInTurn(Step.Read read) {
    return shard.submit(Scope.SHARD, Command.essential(txn -> answer(read, txn))).settled();
  }

  private JsonText answer(Step.Read read, Rows rows) {
    caller.checkStillValid(rows);
    return client.hold(read.query().apply(Scopes.enter(rows, envelope.scope())));
  }

  CompletableFuture<Optional<JsonText>> write(
      boolean drains, Function<Txn, Optional<JsonText>> change) {
    return submit(scoped(drains, change));
  }

  ScopedWrite scoped(boolean drains, Function<Txn, Optional<JsonText>> change) {
    return new ScopedWrite(
        envelope.scope(),
        envelope.payload().sender(),
        envelope.request(),
        drains,
        envelope.payload().asText().length(),
        txn -> change.apply(txn).map(client::hold));
  }

  CompletableFuture<Optional<JsonText>> submit(Command<Optional<JsonText>> command) {
    return shard.submit(Scope.SHARD, command.after(caller::checkStillValid)).settled();
  }
}
