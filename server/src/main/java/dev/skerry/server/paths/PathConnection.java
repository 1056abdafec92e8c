package dev.skerry.server.paths;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.documents.Documents;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.http.SocketProtocol;
import dev.skerry.server.http.WebSocket;
import dev.skerry.server.pipeline.InFlight;
import dev.skerry.server.pipeline.Lanes;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One client of the path protocol. Packets are checked in the order sent, and then overlap. */
final class PathConnection implements SocketProtocol {

  private static final int BEFORE_LOGIN_BYTES = 256 << 10;

  /** Reads that have to wait, and writes that return an array: each answer may be large. */
  private static final int MAX_UNSIZED_ANSWERS = 16;

  private final PathDoor door;
  private final WebSocket socket;
  private final Lanes<Documents.Address> lanes = new Lanes<>();
  private final InFlight inFlight;
  private int unsizedAnswers;
  private boolean trusted;
  private boolean closed;

  PathConnection(PathDoor door, WebSocket socket) {
    this.door = door;
    this.socket = socket;
    inFlight = new InFlight(socket, door.workers);
  }

  @Override
  public boolean wantsMessage() {
    return inFlight.hasRoom() && unsizedAnswers < MAX_UNSIZED_ANSWERS;
  }

  @Override
  public int maxMessageBytes() {
    return trusted
        ? door.settings.maxMessageBytes()
        : Math.min(BEFORE_LOGIN_BYTES, door.settings.maxMessageBytes());
  }

  @Override
  public boolean isIdle() {
    return inFlight.isEmpty();
  }

  @Override
  public void closed() {
    closed = true;
    door.connectionClosed(socket);
  }

  @Override
  public void message(byte[] text, long received) {
    inFlight.admit(
        text,
        ticket -> new Packet(text, received, ticket),
        this::dispatch,
        (ticket, cause) -> ticket.answer(Answers.error(Answers.UNKNOWN_ID, cause)));
  }

  private void dispatch(Packet packet) {
    try {
      packet.checkDeadline();
      var operation = packet.text("operation").toString();
      switch (operation) {
        case "login" -> logIn(packet);
        case "logout" -> {
          door.sessions.logOut(packet.text("sessionId"));
          answer(packet, PathOperations.SUCCESS, null);
        }
        default -> {
          if (!door.sessions.use(packet.text("sessionId"), System.nanoTime())) {
            throw PathOperations.refusal("invalid or expired session");
          }
          trust();
          start(packet, PathOperations.of(operation, packet));
        }
      }
    } catch (RuntimeException e) {
      answer(packet, null, e);
    }
  }

  private void trust() {
    if (!trusted) {
      trusted = true;
      door.forgetStranger(socket);
    }
  }

  private void logIn(Packet packet) {
    switch (door.sessions.logIn(packet.text("login"), packet.text("password"))) {
      case Sessions.Opened(var session) -> {
        trust();
        answer(
            packet,
            JsonBuilder.object().put("success", true).put("sessionId", session).build(),
            null);
      }
      case Sessions.Refused _ -> throw PathOperations.refusal("invalid credentials");
      case Sessions.NotYet _ -> {
        inFlight.hold();
        var _ =
            socket
                .loop()
                .schedule(
                    () -> {
                      inFlight.release();
                      if (!closed) {
                        dispatch(packet);
                      }
                    },
                    ThreadLocalRandom.current().nextInt(5, 25),
                    TimeUnit.MILLISECONDS);
      }
    }
  }

  private void start(Packet packet, PathCall call) {
    switch (call) {
      case PathCall.Read(var address, var query) -> {
        unsizedAnswers++;
        lanes.read(address, () -> read(packet, query));
      }
      case PathCall.Write write -> {
        int unsized = write.returnsArray() ? 1 : 0;
        unsizedAnswers += unsized;
        lanes.write(
            write.address(),
            () ->
                write(
                    packet,
                    write.change(),
                    write.grows(),
                    () -> {
                      unsizedAnswers -= unsized;
                      lanes.written(write.address());
                    }));
      }
      case PathCall.DeleteAll(var table) ->
          inFlight.alone(() -> write(packet, txn -> clear(txn, table), false, inFlight::release));
      case PathCall.All all -> inFlight.alone(() -> list(packet, all));
    }
  }

  private static JsonText clear(Txn txn, Bytes table) {
    Documents.clear(txn, table);
    return PathOperations.SUCCESS;
  }

  private void read(Packet packet, Function<Rows, JsonText> query) {
    var result =
        door.shard
            .reads()
            .lookUp(
                door.scope,
                rows -> {
                  packet.checkDeadline();
                  return packet.ticket.hold(query.apply(rows));
                });
    socket.whenDone(
        result,
        (data, cause) -> {
          unsizedAnswers--;
          answer(packet, data, cause);
        });
  }

  private void write(
      Packet packet, Function<Txn, JsonText> change, boolean grows, Runnable afterwards) {
    var command = new PathWrite(packet, txn -> packet.ticket.hold(change.apply(txn)), grows);
    var _ =
        door.shard
            .submit(door.scope, command)
            .settled()
            .whenCompleteAsync(
                (data, cause) -> {
                  afterwards.run();
                  answer(packet, data, cause);
                },
                socket.loop());
  }

  private void list(Packet packet, PathCall.All call) {
    var _ =
        new TableListing(door, socket, packet.any("id"), call)
            .start()
            .whenComplete(
                (_, cause) -> {
                  inFlight.release();
                  if (cause == null) {
                    packet.ticket.finish();
                  } else {
                    answer(packet, null, cause);
                  }
                });
  }

  private void answer(Packet packet, @Nullable JsonText data, @Nullable Throwable cause) {

    door.meter.record(cause == null ? 200 : 400, packet.ageNanos());
    var id = packet.any("id");
    packet.ticket.answer(
        cause == null ? Answers.success(id, requireNonNull(data)) : Answers.error(id, cause));
  }
}
