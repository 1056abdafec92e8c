package dev.skerry.server.commands;

import dev.skerry.engine.Command;
import dev.skerry.engine.Notice;
import dev.skerry.engine.Txn;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One poll: its attempts, one at a time, until one finds something or the client's time is up. */
final class Polling {
  private final Call call;
  private final Step.Poll poll;
  private final Waiters waiters;
  private final CompletableFuture<JsonText> answer = new CompletableFuture<>();
  private final CompletableFuture<Void> timeUp;
  private volatile CompletableFuture<Void> turn = new CompletableFuture<>();

  // Set by an attempt on the writer, and read once it has settled.
  private @Nullable Notice awaited;
  private boolean behind;

  Polling(Call call, Step.Poll poll, Waiters waiters) {
    this.call = call;
    this.poll = poll;
    this.waiters = waiters;
    timeUp =
        waits()
            ? call.client().patience(Duration.ofMillis(poll.waitMillis()))
            : new CompletableFuture<>();
  }

  CompletableFuture<JsonText> start() {
    var _ = timeUp.thenRun(() -> turn.complete(null));
    attempt();
    return answer;
  }

  private boolean waits() {
    return poll.waitMillis() > 0;
  }

  private void attempt() {
    turn = new CompletableFuture<>();
    var write = call.scoped(true, this::look);
    // Only a poll that waits needs its scope to exist, so the others write nothing.
    Command<Optional<JsonText>> command =
        txn ->
            waits() || Scopes.find(txn, write.scope()).isPresent()
                ? write.run(txn)
                : Optional.empty();
    behind = false;
    var _ = call.submit(Command.essential(command)).whenComplete(this::attempted);
  }

  private Optional<JsonText> look(Txn txn) {
    var found = poll.attempt(txn);
    behind = found.isEmpty() && poll.isBehind(txn);
    if (found.isEmpty() && !behind && waits()) {
      awaited = poll.notice(txn.scope());
      waiters.join(awaited, turn);
    }
    return found;
  }

  private void attempted(Optional<JsonText> found, @Nullable Throwable cause) {
    if (cause != null) {
      end();
      answer.completeExceptionally(cause);
    } else if (found.isPresent()) {
      answer.complete(found.get());
      end();
    } else if (behind && !timeUp.isDone()) {
      attempt();
    } else if (!waits()) {
      answer.complete(poll.nothing());
    } else if (timeUp.isDone()) {
      giveUp();
    } else {
      var _ = turn.thenRun(this::woken);
    }
  }

  private void woken() {
    if (timeUp.isDone()) {
      giveUp();
    } else {
      attempt();
    }
  }

  /**
   * Checks the token once more, and whether a twin with the same request id has found something.
   */
  private void giveUp() {
    end();
    var _ =
        call.write(true, _ -> Optional.empty())
            .whenComplete(
                (twin, cause) -> {
                  if (cause == null) {
                    answer.complete(twin.orElse(poll.nothing()));
                  } else {
                    answer.completeExceptionally(cause);
                  }
                });
  }

  /** The notice that woke this poll may have been meant for more, so the next one gets a look. */
  private void end() {
    timeUp.complete(null);
    turn.complete(null);
    if (awaited != null) {
      waiters.wakeOne(awaited);
    }
  }
}
