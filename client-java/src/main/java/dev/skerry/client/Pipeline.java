package dev.skerry.client;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Sends commands in order, and repeats those that were refused for now or lost with a connection.
 * Loop thread only.
 *
 * <p>When a pipelined command is refused, later ones are already on their way. No more are sent
 * until it has been settled. If a later write may have gone through meanwhile, it fails, because
 * repeating it would apply the two in the wrong order.
 */
final class Pipeline {
  /** What the server reads ahead. Sending more would only put more outcomes in doubt. */
  private static final int MAX_IN_FLIGHT = 1024;

  interface Wire {
    boolean isOpen();

    void open();

    void send(String text);
  }

  private final Wire wire;
  private final Endpoint endpoint;
  private final TreeMap<Long, Pending> queued = new TreeMap<>();
  private final Map<Long, Pending> inFlight = new HashMap<>();

  /** Those that wait out a backoff. */
  private final Set<Pending> resting = new HashSet<>();

  private @Nullable Pending repeating;
  private long newestWriteApplied;
  private long newestWriteInDoubt;

  Pipeline(Wire wire, Endpoint endpoint) {
    this.wire = wire;
    this.endpoint = endpoint;
  }

  void add(Pending command) {
    queued.put(command.id, command);
    pump();
  }

  void pump() {
    while (!queued.isEmpty() && repeating == null && inFlight.size() < MAX_IN_FLIGHT) {
      if (!wire.isOpen()) {
        wire.open();
        return;
      }
      var next = requireNonNull(queued.firstEntry()).getValue();
      if (next.keepsPlace && next.refusal != null && !next.answer.isDone()) {
        if (next.id < newestWriteApplied
            || (next.writes && !next.mayHaveRun && next.id < newestWriteInDoubt)) {
          next.giveUp(next.refusal);
        } else if (resting.contains(next)
            || !inFlight.values().stream().allMatch(other -> other.waits)) {
          return;
        } else {
          repeating = next;
        }
      }
      queued.remove(next.id);
      if (!next.answer.isDone()) {
        inFlight.put(next.id, next);
        wire.send(next.text);
      }
    }
  }

  void answered(JsonNode frame) {
    var command = inFlight.remove(frame.path("id").asLong());
    if (command == null) {
      return;
    }
    if (command.equals(repeating)) {
      repeating = null;
    }
    var error = frame.has("error") ? SkerryException.in(frame) : null;
    // A token that has run out also ends the socket, and the next one asks for a new token.
    if (error != null && (error.isTransient() || error.is("unauthorized"))) {
      setBack(command, error);
    } else if ((error != null || !command.writes) && followsRefusedWrite(command)) {
      setBack(command, new SkerryException("overloaded", "an earlier write was refused"));
    } else if (error == null) {
      if (command.writes && !command.waits) {
        newestWriteApplied = Math.max(newestWriteApplied, command.id);
      }
      command.answer.complete(frame.path("result"));
    } else if (error.is("forbidden")) {
      command.giveUp(error); // Permissions are checked before the request id is looked up.
    } else {
      command.answer.completeExceptionally(error);
    }
    pump();
  }

  /** Such an answer was given without the write that its caller had sent first. */
  private boolean followsRefusedWrite(Pending command) {
    return !command.waits
        && queued.headMap(command.id).values().stream()
            .anyMatch(earlier -> earlier.keepsPlace && earlier.writes && earlier.refusal != null);
  }

  private void doubt(Pending command) {
    command.mayHaveRun = true;
    if (command.writes && !command.waits) {
      newestWriteInDoubt = Math.max(newestWriteInDoubt, command.id);
    }
  }

  private void setBack(Pending command, SkerryException refusal) {
    if (refusal.isInconclusive()) {
      doubt(command);
    }
    command.refusal = refusal;
    command.noteSetback();
    if (endpoint.isOverdue(command.firstSetbackNanos)) {
      command.giveUp(refusal);
      return;
    }
    resting.add(command);
    if (command.keepsPlace) {
      queued.put(command.id, command);
    }
    Threads.after(
        Threads.backoff(command.setbacks - 1),
        () -> {
          if (resting.remove(command)) {
            add(command);
          }
        });
  }

  /** The connection has ended. With {@code forGood}, every command fails now. */
  void lost(SkerryException cause, boolean forGood) {
    inFlight.values().forEach(this::doubt);
    queued.putAll(inFlight);
    resting.forEach(command -> queued.put(command.id, command));
    inFlight.clear();
    resting.clear();
    repeating = null;
    for (var command : queued.values()) {
      command.noteSetback();
      if (forGood || endpoint.isOverdue(command.firstSetbackNanos)) {
        command.giveUp(cause);
      }
    }
    queued.values().removeIf(command -> command.answer.isDone());
    pump();
  }
}
