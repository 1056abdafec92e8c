package dev.skerry.server.paths;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.documents.Documents;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.http.MemoryBudget;
import dev.skerry.server.http.SocketProtocol;
import dev.skerry.server.http.WebSocket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One client of the path protocol. Packets are checked in the order sent, and then overlap. */
final class PathConnection implements SocketProtocol {
  private static final int MAX_IN_FLIGHT = 1024;
  private static final int MAX_BYTES_IN_FLIGHT = 8 << 20;
  private static final int BEFORE_LOGIN_BYTES = 256 << 10;
  private static final int ON_LOOP_BYTES = 32 << 10;

  /** Reads that have to wait, and writes that return an array: each answer may be large. */
  private static final int MAX_UNSIZED_ANSWERS = 16;

  private final PathDoor door;
  private final WebSocket socket;
  private final Lanes lanes = new Lanes();
  private int inFlight;
  private long bytesInFlight;
  private int unsizedAnswers;
  private boolean trusted;
  private boolean closed;

  /** While set, one packet has the connection to itself: it is being parsed, or must run alone. */
  private boolean held;

  private @Nullable Runnable whenAlone;

  PathConnection(PathDoor door, WebSocket socket) {
    this.door = door;
    this.socket = socket;
  }

  @Override
  public boolean wantsMessage() {
    return !held
        && inFlight < MAX_IN_FLIGHT
        && bytesInFlight < MAX_BYTES_IN_FLIGHT
        && unsizedAnswers < MAX_UNSIZED_ANSWERS;
  }

  @Override
  public int maxMessageBytes() {
    return trusted
        ? door.settings.maxMessageBytes()
        : Math.min(BEFORE_LOGIN_BYTES, door.settings.maxMessageBytes());
  }

  @Override
  public boolean isIdle() {
    return inFlight == 0;
  }

  @Override
  public void closed() {
    closed = true;
    door.connectionClosed(socket);
  }

  @Override
  public void message(byte[] text, long received) {
    if (!socket.reserve(costOf(text.length))) {
      socket.abort();
      return;
    }
    inFlight++;
    bytesInFlight += text.length;
    int bytes = text.length;
    if (bytes <= ON_LOOP_BYTES) {
      Packet packet;
      try {
        packet = new Packet(text, received);
      } catch (Failure unparseable) {
        answer(bytes, Answers.UNKNOWN_ID, null, unparseable);
        return;
      }
      dispatch(packet);
      return;
    }
    held = true;
    var _ =
        CompletableFuture.supplyAsync(() -> new Packet(text, received), door.workers)
            .whenCompleteAsync(
                (packet, cause) -> {
                  held = false;
                  if (cause == null) {
                    dispatch(packet);
                    socket.resume();
                  } else {
                    answer(bytes, Answers.UNKNOWN_ID, null, cause);
                  }
                },
                socket.loop());
  }

  /** Parsing a long string holds several copies. The cap lets the largest message in, alone. */
  private static long costOf(int messageBytes) {
    return Math.max(messageBytes, Math.min(6L * messageBytes, 150L << 20));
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
        held = true;
        var _ =
            socket
                .loop()
                .schedule(
                    () -> {
                      held = false;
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
          alone(() -> write(packet, txn -> clear(txn, table), false, () -> held = false));
      case PathCall.All all -> alone(() -> list(packet, all));
    }
  }

  private static JsonText clear(Txn txn, Bytes table) {
    Documents.clear(txn, table);
    return PathOperations.SUCCESS;
  }

  /** For what touches every document of a table. The action must end the hold. */
  private void alone(Runnable action) {
    held = true;
    if (inFlight == 1) {
      action.run();
    } else {
      whenAlone = action;
    }
  }

  private void read(Packet packet, Function<Rows, JsonText> query) {
    var result =
        door.shard
            .reads()
            .lookUp(
                door.scope,
                rows -> {
                  packet.checkDeadline();
                  return hold(packet, query.apply(rows));
                });
    BiConsumer<JsonText, Throwable> done =
        (data, cause) -> {
          unsizedAnswers--;
          answer(packet, data, cause);
        };
    var _ =
        result.isDone() ? result.whenComplete(done) : result.whenCompleteAsync(done, socket.loop());
  }

  private void write(
      Packet packet, Function<Txn, JsonText> change, boolean grows, Runnable afterwards) {
    var command = new PathWrite(packet, txn -> hold(packet, change.apply(txn)), grows);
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

  /** Any thread. Counts a large result at once; a write whose result does not fit is undone. */
  private JsonText hold(Packet packet, JsonText result) {
    if (result.length() > ON_LOOP_BYTES) {
      if (!socket.reserve(result.length())) {
        throw MemoryBudget.exhausted();
      }
      packet.heldResultBytes = result.length();
    }
    return result;
  }

  private void list(Packet packet, PathCall.All call) {
    var _ =
        new TableListing(door, socket, packet.any("id"), call)
            .start()
            .whenComplete(
                (_, cause) -> {
                  held = false;
                  if (cause == null) {
                    finish(packet.bytes);
                  } else {
                    answer(packet, null, cause);
                  }
                });
  }

  private void answer(Packet packet, @Nullable JsonText data, @Nullable Throwable cause) {
    socket.reserve(-packet.heldResultBytes);
    door.meter.record(cause == null ? 200 : 400, packet.ageNanos());
    answer(packet.bytes, packet.any("id"), data, cause);
  }

  private void answer(
      int requestBytes, JsonText id, @Nullable JsonText data, @Nullable Throwable cause) {
    var text = cause == null ? Answers.success(id, requireNonNull(data)) : Answers.error(id, cause);
    if (socket.reserve(text.length())) {
      socket.send(text);
    } else {
      // An error would say that a write which has happened has not.
      socket.abort();
    }
    finish(requestBytes);
  }

  private void finish(int requestBytes) {
    socket.reserve(-costOf(requestBytes));
    bytesInFlight -= requestBytes;
    var next = whenAlone;
    if (--inFlight == 1 && next != null) {
      whenAlone = null;
      next.run();
    }
    socket.resume();
  }
}
