package dev.skerry.client;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A command that has not been sent: {@link #run} it, {@link #runAsync} it, or put it in a {@link
 * Skerry#transaction}. It is immutable, and may be run any number of times.
 */
public final class Operation<T> {
  private static final Set<String> TAKE_TTL =
      Set.of("document.put", "document.patch", "kv.put", "cache.set");

  private final CommandSocket socket;
  private final Command command;
  private final Function<JsonNode, T> reader;

  /** Whether {@code not_found} is read as a null result. */
  private final boolean mayBeAbsent;

  Operation(
      CommandSocket socket, Command command, Function<JsonNode, T> reader, boolean mayBeAbsent) {
    this.socket = socket;
    this.command = command;
    this.reader = reader;
    this.mayBeAbsent = mayBeAbsent;
  }

  /** Sends the command and waits for its result. Throws a {@link SkerryException} if it fails. */
  public T run() {
    var answer = socket.submit(command, false);
    try {
      return read(Threads.await(allowingAbsence(answer)));
    } catch (SkerryException e) {
      // Still open only if the wait was interrupted. Cancelling ends the retries.
      throw answer.cancel(false) || e.is("interrupted")
          ? e.withOutcomeUnknown(command.writes())
          : e;
    }
  }

  /**
   * Sends the command behind those already sent. It blocks only while tens of thousands are
   * unanswered. Callbacks on the future may block, and run in no particular order.
   */
  public CompletableFuture<T> runAsync() {
    try {
      return Threads.handOver(allowingAbsence(socket.submit(command, true)), this::read);
    } catch (SkerryException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  /** Sets any field of the payload, by its name in the protocol. */
  public Operation<T> with(String field, @Nullable Object value) {
    return sending(
        new Command(
            command.action(), Json.with(command.payload(), field, value), command.requestId()));
  }

  /** Makes the document, key or cached value that is written expire. */
  public Operation<T> ttl(Duration ttl) {
    requireOption("a ttl", TAKE_TTL.contains(command.action()));
    return with("ttl_ms", ttl.toMillis());
  }

  /** Demands this revision of a document or version of a key, or with 0 that there is none. */
  public Operation<T> expecting(long revision) {
    var field =
        switch (command.action()) {
          case "document.put", "document.patch", "document.delete" -> "expected_revision";
          case "kv.put", "kv.delete" -> "expected_version";
          default -> "";
        };
    requireOption("an expected revision", !field.isEmpty());
    return with(field, revision);
  }

  /** Names the write, so that it happens once even if another process repeats it. */
  public Operation<T> requestId(String id) {
    if (id.isEmpty()) {
      throw new IllegalArgumentException("a request id cannot be empty");
    }
    return sending(new Command(command.action(), command.payload(), id));
  }

  /** Converts the result. */
  public <R> Operation<R> map(Function<T, R> conversion) {
    return new Operation<>(socket, command, reader.andThen(conversion), mayBeAbsent);
  }

  /** Gives an empty result for null and, outside a transaction, for {@code not_found}. */
  <R> Operation<Optional<R>> optional(Function<JsonNode, R> present) {
    return new Operation<>(
        socket,
        command,
        result -> result.isNull() ? Optional.empty() : Optional.of(present.apply(result)),
        true);
  }

  /** Its form inside a transaction that is sent over {@code carrier}. */
  ObjectNode asStep(CommandSocket carrier) {
    if (!socket.equals(carrier) || command.requestId() != null) {
      throw new IllegalArgumentException(
          "a step must come from the transaction's client, and have no request id of its own");
    }
    return command.toJson();
  }

  T read(JsonNode result) {
    try {
      return reader.apply(result);
    } catch (JacksonException e) {
      throw new SkerryException(
          "unreadable_result", String.valueOf(e.getMessage()), command.writes(), e);
    }
  }

  private CompletableFuture<JsonNode> allowingAbsence(CompletableFuture<JsonNode> answer) {
    return mayBeAbsent
        ? answer.exceptionallyCompose(
            failure ->
                SkerryException.from(failure).is("not_found")
                    ? CompletableFuture.completedFuture(Json.tree(null))
                    : answer)
        : answer;
  }

  private Operation<T> sending(Command changed) {
    return new Operation<>(socket, changed, reader, mayBeAbsent);
  }

  /** Some actions ignore fields that they do not know, and a guard must never be ignored. */
  private void requireOption(String option, boolean taken) {
    if (!taken) {
      throw new IllegalArgumentException(command.action() + " does not take " + option);
    }
  }
}
