package dev.skerry.server.commands;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.access.Caller;
import dev.skerry.server.access.Gate;
import dev.skerry.server.access.Vigil;
import dev.skerry.server.http.RequestMeters;
import dev.skerry.server.http.SocketProtocol;
import dev.skerry.server.http.WebSocket;
import dev.skerry.server.pipeline.InFlight;
import dev.skerry.server.pipeline.Lanes;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One client of {@code /v1/commands}. Its commands on one scope take effect in the order sent. */
@SuppressWarnings("UndefinedEquals") // Futures are told apart by identity.
final class CommandConnection implements SocketProtocol {

  private static final int MAX_READS = 64;

  /** Well under the limit on requests, so that waiting claims never keep an ack out. */
  private static final int MAX_WAITING = 512;

  private static final Bytes AUTHENTICATED = Bytes.utf8("{\"type\":\"authenticated\"}");

  private final CommandDoor door;
  private final WebSocket socket;
  private final InFlight inFlight;
  private final Lanes<Scopes.Name> lanes = new Lanes<>();
  private final Set<CompletableFuture<Void>> waiting = new HashSet<>();
  private final Future<?> deadline;
  private @Nullable Caller caller;
  private @Nullable Vigil vigil;
  private int reads;

  CommandConnection(CommandDoor door, WebSocket socket) {
    this.door = door;
    this.socket = socket;
    inFlight = new InFlight(socket, door.workers);
    deadline = Gate.awaitToken(socket);
  }

  @Override
  public boolean wantsMessage() {
    return inFlight.hasRoom() && reads < MAX_READS;
  }

  @Override
  public int maxMessageBytes() {
    return caller == null ? Gate.AUTH_MESSAGE_BYTES : CommandDoor.MAX_BODY_BYTES;
  }

  @Override
  public boolean isIdle() {
    return inFlight.isEmpty();
  }

  @Override
  public void ending() {
    List.copyOf(waiting).forEach(patience -> patience.complete(null));
  }

  @Override
  public void closed() {
    ending();
    deadline.cancel(false);
    if (vigil != null) {
      vigil.stop();
    }
  }

  @Override
  public void message(byte[] text, long received) {
    var sender = caller;
    if (sender == null) {
      authenticate(text);
      return;
    }
    inFlight.admit(
        text,
        ticket -> new Frame(ticket, received).parse(text, sender),
        Frame::start,
        (ticket, cause) -> new Frame(ticket, received).answer(JsonText.NULL, cause));
  }

  private void authenticate(byte[] text) {
    Caller holder;
    try {
      holder = door.gate.identify(Gate.tokenIn(Payload.parse(text)));
    } catch (Failure refusal) {
      refuse(refusal);
      return;
    }
    inFlight.hold();
    vigil = new Vigil(door.shard, holder, socket.loop(), () -> welcome(holder), this::refuse);
    vigil.start();
  }

  private void welcome(Caller holder) {
    if (caller == null) {
      caller = holder;
      deadline.cancel(false);
      socket.offer(AUTHENTICATED);
      inFlight.release();
      socket.resume();
    }
  }

  private void refuse(Failure reason) {
    socket.offer(CommandErrors.frame(reason).build().bytes());
    socket.dismiss();
  }

  /** One command, from its text to its answer. */
  private final class Frame implements Client {
    private final InFlight.Ticket ticket;
    private final long receivedNanos;
    private JsonText id = JsonText.NULL;
    private RequestMeters.@Nullable Meter meter;
    private @Nullable Call call;
    private @Nullable Failure refusal;

    Frame(InFlight.Ticket ticket, long receivedNanos) {
      this.ticket = ticket;
      this.receivedNanos = receivedNanos;
    }

    /** Any thread. */
    Frame parse(byte[] text, Caller sender) {
      var fields = Payload.parse(text);
      id = fields.any("id");
      try {
        var envelope = Envelope.of(fields);
        meter = door.meterFor(envelope.action());
        call = door.dispatcher.prepare(envelope, sender, this);
      } catch (RuntimeException e) {
        refusal = Failure.from(e);
      }
      return this;
    }

    void start() {
      var prepared = call;
      if (prepared == null) {
        answer(JsonText.NULL, refusal);
        return;
      }
      var scope = prepared.envelope().scope();
      switch (prepared.step()) {
        case Step.Poll poll when poll.waitMillis() > 0 -> {
          if (waiting.size() < MAX_WAITING) {
            follow(door.dispatcher.run(prepared), () -> {});
          } else {
            answer(
                JsonText.NULL,
                new Failure(
                    Failure.Code.OVERLOADED,
                    "one socket may have " + MAX_WAITING + " claims waiting"));
          }
        }
        case Step.Read read -> {
          reads++;
          // Waiting for a commit before each small read would leave one write to a batch.
          if (!read.scans() && lanes.isBusy(scope)) {
            inTurn(scope, () -> prepared.readInTurn(read), () -> reads--);
          } else {
            lanes.read(scope, () -> follow(prepared.read(read), () -> reads--));
          }
        }
        case Step.LongWrite _ -> {
          inFlight.hold();
          inTurn(scope, () -> door.dispatcher.run(prepared), inFlight::release);
        }
        case Step.Write _, Step.Poll _ ->
            inTurn(scope, () -> door.dispatcher.run(prepared), () -> {});
      }
    }

    private void inTurn(
        Scopes.Name scope, Supplier<CompletableFuture<JsonText>> run, Runnable afterwards) {
      lanes.write(
          scope,
          () -> {
            var _ =
                run.get()
                    .whenCompleteAsync(
                        (result, cause) -> {
                          afterwards.run();
                          lanes.written(scope);
                          answer(result, cause);
                        },
                        socket.loop());
          });
    }

    private void follow(CompletableFuture<JsonText> outcome, Runnable afterwards) {
      socket.whenDone(
          outcome,
          (result, cause) -> {
            afterwards.run();
            answer(result, cause);
          });
    }

    void answer(JsonText result, @Nullable Throwable cause) {
      var failure = cause == null ? null : Failure.from(cause);
      var text =
          new JsonBuilder(id.length() + 24 + (failure == null ? result.length() : 128))
              .open('{')
              .put("id", id);
      if (meter != null) {
        meter.record(
            failure == null ? 200 : CommandErrors.kindOf(failure).status(),
            System.nanoTime() - receivedNanos);
      }
      ticket.answer(
          (failure == null ? text.put("result", result) : CommandErrors.put(text, failure))
              .build()
              .bytes());
    }

    @Override
    public JsonText hold(JsonText result) {
      return ticket.hold(result);
    }

    @Override
    public CompletableFuture<Void> patience(Duration time) {
      var patience = new CompletableFuture<Void>();
      waiting.add(patience);
      var alarm =
          socket
              .loop()
              .schedule(() -> patience.complete(null), time.toMillis(), TimeUnit.MILLISECONDS);
      socket.whenDone(
          patience,
          (_, _) -> {
            alarm.cancel(false);
            waiting.remove(patience);
          });
      if (socket.isEnding()) {
        patience.complete(null);
      }
      return patience;
    }
  }
}
