package dev.skerry.server.commands;

import static java.util.Objects.requireNonNull;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.shard.Shard;
import dev.skerry.features.access.TokenKind;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonReader;
import dev.skerry.server.access.Caller;
import dev.skerry.server.access.Gate;
import dev.skerry.server.http.Exchange;
import dev.skerry.server.http.RequestMeters;
import dev.skerry.server.http.Responses;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** {@code POST /v1/command}, its socket, and the routes that mint tokens. */
public final class CommandDoor implements CommandErrorsDoor {
  private static final String COMMAND = "/v1/command";
  private static final String SOCKET = "/v1/commands";
  private static final Map<String, TokenKind> MINTS =
      Map.of("/v1/service-tokens", TokenKind.SERVICE, "/v1/capabilities", TokenKind.CAPABILITY);
  private static final Pattern JSON_TYPE =
      Pattern.compile("(?i)application/([^;]*\\+)?json\\s*(;.*)?");
  static final int MAX_BODY_BYTES = 1 << 20;
  private static final int MEMORY_PER_BYTE = 4;
  private static final int ON_LOOP_BYTES = 32 << 10;
  private static final Bytes RESULT = Bytes.utf8("{\"result\":");

  final Shard shard;
  final Dispatcher dispatcher;
  final Gate gate;
  final Executor workers;
  private final RequestMeters meters;
  private final Set<String> actionNames;
  private final Map<String, RequestMeters.Meter> meterByAction = new ConcurrentHashMap<>();

  public CommandDoor(
      Shard shard, Actions actions, Gate gate, Executor workers, RequestMeters meters) {
    this.shard = shard;
    dispatcher = new Dispatcher(shard, actions);
    actionNames = actions.names();
    this.gate = gate;
    this.workers = workers;
    this.meters = meters;
  }

  @Override
  public boolean serves(String path) {
    return path.equals(COMMAND) || path.equals(SOCKET) || MINTS.containsKey(path);
  }

  @Override
  public void handle(Exchange exchange) {
    if (exchange.path().equals(SOCKET)) {
      exchange.upgrade(MAX_BODY_BYTES, socket -> new CommandConnection(this, socket));
      return;
    }
    if (!exchange.method().equals(HttpMethod.POST)) {
      exchange.refuseMethod("POST");
      return;
    }
    var caller = gate.identify(exchange.headers());
    boolean minting = MINTS.containsKey(exchange.path());
    if (minting && caller.claims() != null) {
      throw new Failure(Failure.Code.UNAUTHORIZED, "only the admin mints tokens");
    }
    var type = exchange.headers().get(HttpHeaderNames.CONTENT_TYPE, "");
    if (!type.equals("application/json") && !JSON_TYPE.matcher(type).matches()) {
      exchange.respond(
          refusal(
              minting ? HttpResponseStatus.BAD_REQUEST : HttpResponseStatus.UNSUPPORTED_MEDIA_TYPE,
              "send Content-Type: application/json"));
      return;
    }
    exchange.readBodyOfAnyFraming(
        MAX_BODY_BYTES,
        MEMORY_PER_BYTE,
        body -> {
          Runnable work =
              minting
                  ? () -> mint(exchange, body)
                  : () -> run(exchange, Envelope.of(Payload.parse(body)), caller);
          if (body.length <= ON_LOOP_BYTES) {
            work.run();
          } else {
            workers.execute(() -> exchange.attempt(work));
          }
        });
  }

  private void mint(Exchange exchange, byte[] body) {
    exchange.respond(
        Responses.json(
            gate.credentials()
                .mint(
                    requireNonNull(MINTS.get(exchange.path())),
                    new Payload("the body", JsonReader.readObject(body)))
                .bytes()));
  }

  /** Null for what is no action, so that clients cannot make up series. */
  RequestMeters.@Nullable Meter meterFor(String action) {
    var meter = meterByAction.get(action);
    return meter != null || !actionNames.contains(action)
        ? meter
        : meterByAction.computeIfAbsent(action, meters::meter);
  }

  private void run(Exchange exchange, Envelope envelope, Caller caller) {
    var meter = meterFor(envelope.action());
    if (meter != null) {
      exchange.countAs(meter);
    }
    exchange.respondWhenDone(
        dispatcher
            .run(envelope, caller, new HttpClient(exchange))
            .thenApply(result -> Responses.json(RESULT.concat(result.bytes(), Bytes.utf8("}")))));
  }
}
