package dev.skerry.server.realtime;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.access.Claims;
import dev.skerry.features.access.TokenKind;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.documents.Selection;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import dev.skerry.server.access.Caller;
import dev.skerry.server.access.Gate;
import dev.skerry.server.access.Vigil;
import dev.skerry.server.commands.CommandErrors;
import dev.skerry.server.http.SocketProtocol;
import dev.skerry.server.http.WebSocket;
import dev.skerry.server.pipeline.InFlight;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One client of {@code /v1/ws}. Its messages are handled one at a time, in the order sent. */
final class RealtimeConnection implements SocketProtocol {
  private static final int MAX_NAME_BYTES = 256;

  private record Received(InFlight.Ticket ticket, Payload message) {}

  private final RealtimeDoor door;
  private final WebSocket socket;
  private final InFlight inFlight;
  private final Outbox outbox;
  private final Feed answers;
  private final String session = UUID.randomUUID().toString();
  private final Future<?> deadline;
  private @Nullable Vigil vigil;
  private @Nullable Claims claims;
  private @Nullable Lounge lounge;
  private @Nullable Subscriptions subscriptions;

  /** What to say once the newest token has proved good. */
  private @Nullable JsonBuilder greeting;

  RealtimeConnection(RealtimeDoor door, WebSocket socket) {
    this.door = door;
    this.socket = socket;
    inFlight = new InFlight(socket, door.workers);
    outbox = new Outbox(socket, door.live.backlog, this::isTrusted);
    answers = new Feed(outbox, null);
    deadline = Gate.awaitToken(socket);
  }

  private boolean isTrusted() {
    return vigil == null || vigil.isSure();
  }

  @Override
  public boolean wantsMessage() {
    return inFlight.hasRoom() && isTrusted() && !outbox.isBusy();
  }

  @Override
  public int maxMessageBytes() {
    return claims == null ? Gate.AUTH_MESSAGE_BYTES : RealtimeDoor.MAX_MESSAGE_BYTES;
  }

  @Override
  public boolean isIdle() {
    return outbox.isEmpty();
  }

  @Override
  public void writable() {
    outbox.drain();
  }

  @Override
  public void ending() {
    if (subscriptions != null) {
      subscriptions.endAll(session);
    }
  }

  @Override
  public void closed() {
    outbox.close();
    ending();
    deadline.cancel(false);
    if (vigil != null) {
      vigil.stop();
    }
    if (lounge != null) {
      door.channels.leave(lounge);
    }
  }

  @Override
  public void message(byte[] text, long received) {
    if (claims == null) {
      authenticate(text);
      return;
    }
    inFlight.admit(
        text,
        ticket -> new Received(ticket, Payload.parse(text)),
        this::handle,
        (ticket, cause) -> {
          outbox.say(answers, CommandErrors.frame(Failure.from(cause)));
          ticket.finish();
        });
  }

  private void authenticate(byte[] text) {
    Bytes token;
    try {
      token = Gate.tokenIn(Payload.parse(text));
    } catch (Failure noAuth) {
      socket.dismiss();
      return;
    }
    adopt(token, JsonBuilder.object().put("type", "authenticated").put("session_id", session));
  }

  private void adopt(Bytes token, JsonBuilder answer) {
    ending();
    Claims offered;
    try {
      offered = door.gate.credentials().verify(TokenKind.CAPABILITY, token.toString());
      if (claims != null && !claims.scope().equals(offered.scope())) {
        throw new Failure(Failure.Code.UNAUTHORIZED, "a refresh must keep to the socket's scope");
      }
    } catch (Failure refusal) {
      inFlight.hold();
      outbox.finish(CommandErrors.frame(refusal), !isTrusted());
      return;
    }
    if (vigil != null) {
      vigil.stop();
    }
    if (lounge == null) {
      deadline.cancel(false);
      lounge = door.channels.enter(offered.scope());
      subscriptions = new Subscriptions(door, socket, outbox, lounge);
    }
    claims = offered;
    greeting = answer;
    vigil =
        new Vigil(
            door.shard,
            new Caller(offered, door.gate.time()),
            socket.loop(),
            this::reassured,
            reason -> outbox.finish(CommandErrors.frame(reason), true));
    vigil.start();
  }

  private void reassured() {
    if (greeting != null) {
      outbox.say(answers, greeting);
      greeting = null;
    }
    outbox.drain();
  }

  private void handle(Received received) {
    var feed = answers;
    try {
      var message = received.message;
      var type = message.optional("type");
      var kind =
          type == null || !type.is(JsonText.Type.STRING) || socket.isEnding()
              ? ""
              : type.string().toString();
      switch (kind) {
        case "subscribe", "channel", "unsubscribe" -> {
          var name =
              message.has("subscription")
                  ? message.text("subscription", MAX_NAME_BYTES).copy()
                  : null;
          feed = new Feed(outbox, name);
          subscribe(kind, name, received);
        }
        case "publish", "request", "reply" -> relay(kind, received);
        case "presence" -> {
          var state = new JsonText(valueOf(message, "state").bytes().copy());
          requireNonNull(subscriptions)
              .bePresent(
                  topicOf(message, Grants.Permission.PRESENCE),
                  new Roster.Member(session, requireNonNull(claims).id(), state));
          giveWay();
        }
        case "refresh" ->
            adopt(
                message.string("token"),
                JsonBuilder.object().put("type", "authenticated").put("resubscribe", true));
        case "ping" -> outbox.say(answers, JsonBuilder.object().put("type", "pong"));
        default -> {}
      }
    } catch (RuntimeException e) {
      outbox.say(feed, CommandErrors.frame(Failure.from(e)));
    }
    received.ticket.finish();
  }

  private void subscribe(String kind, @Nullable Bytes name, Received received) {
    var held = requireNonNull(subscriptions);
    var holder = requireNonNull(claims);
    switch (kind) {
      case "channel" -> {
        held.listen(name, topicOf(received.message, Grants.Permission.SUBSCRIBE));
        giveWay();
      }
      case "unsubscribe" -> held.unsubscribe(name);
      default -> {
        holder
            .grants()
            .requireExactly(
                Grants.Permission.SUBSCRIBE, received.message.name("collection").toString());
        held.follow(
            name,
            Selection.of(received.message, holder.filter()),
            received.ticket.requestBytes() + holder.filter().bytes().array().length,
            this::readOn);
        inFlight.hold();
      }
    }
  }

  /**
   * Lets the loop read its other sockets first, after a short message that may have cost a large
   * roster. A task that is not scheduled would run before any reading.
   */
  private void giveWay() {
    inFlight.hold();
    var _ = socket.loop().schedule(this::readOn, 0, TimeUnit.SECONDS);
  }

  private void readOn() {
    inFlight.release();
    socket.resume();
  }

  private void relay(String type, Received received) {
    var message = received.message;
    var topic = topicOf(message, Grants.Permission.PUBLISH);
    var here = requireNonNull(lounge);
    door.live.backlog.requireRoom();
    var text =
        here.begin(type, topic, received.ticket.requestBytes())
            .put("sender", requireNonNull(claims).id())
            .put("correlation_id", valueOf(message, "correlation_id"))
            .put("payload", valueOf(message, "payload"));
    here.send(topic, text.build(), socket.loop());
  }

  private Bytes topicOf(Payload message, Grants.Permission needed) {
    var topic = message.string("topic");
    requireNonNull(claims).grants().requireExactly(needed, topic.toString());
    return topic.copy();
  }

  private static JsonText valueOf(Payload message, String field) {
    return requireNonNullElse(message.optional(field), JsonText.NULL);
  }
}
