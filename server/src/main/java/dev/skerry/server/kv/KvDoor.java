package dev.skerry.server.kv;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Scope;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.shard.Shard;
import dev.skerry.server.access.Caller;
import dev.skerry.server.access.Gate;
import dev.skerry.server.http.Door;
import dev.skerry.server.http.Exchange;
import dev.skerry.server.http.RequestMeters;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Routes the key-value API. The token is checked first, then the method, then the query. */
public final class KvDoor implements Door {
  static final String WRITES = "/v1/writes/";

  private static final String KEYS = "/v1/kv";
  private static final String KEY = "/v1/kv/";
  private static final String CHANGES = "/v1/changes";

  /** {@code name} is what follows the resource's own path, decoded. */
  private interface Handler {
    void handle(Exchange exchange, Caller caller, Bytes name, Query query);
  }

  private record Endpoint(
      String resource,
      HttpMethod method,
      RequestMeters.Meter meter,
      List<String> parameters,
      Handler handler) {}

  private final Gate gate;
  private final Scopes.Name home;
  private final RequestMeters meters;
  private final List<Endpoint> endpoints = new ArrayList<>();

  /** {@code parsers} reads the bodies that are too large for an event loop. */
  public KvDoor(
      Shard shard,
      Scope scope,
      Scopes.Name home,
      Gate gate,
      Executor parsers,
      RequestMeters meters) {
    this.gate = gate;
    this.home = home;
    this.meters = meters;
    var reads = new KvReads(shard, scope);
    var writes = new KvWrites(shard, scope, parsers);
    add(
        HttpMethod.GET,
        KEY,
        "kv.get",
        (exchange, caller, key, _) -> reads.get(exchange, caller, key));
    add(
        HttpMethod.HEAD,
        KEY,
        "kv.get",
        (exchange, caller, key, _) -> reads.get(exchange, caller, key));
    add(HttpMethod.PUT, KEY, "kv.put", writes::put, "ttl");
    add(
        HttpMethod.DELETE,
        KEY,
        "kv.delete",
        (exchange, caller, key, _) -> writes.delete(exchange, caller, key));
    add(
        HttpMethod.GET,
        KEYS,
        "kv.scan",
        (exchange, caller, _, query) -> reads.scan(exchange, caller, query),
        "prefix",
        "start",
        "end",
        "limit",
        "page",
        "reverse",
        "keys_only");
    add(
        HttpMethod.POST,
        KEYS,
        "kv.batch",
        (exchange, caller, _, _) -> writes.batch(exchange, caller));
    add(
        HttpMethod.GET,
        CHANGES,
        "kv.changes",
        (exchange, caller, _, query) -> reads.feed(exchange, caller, query),
        "from",
        "limit",
        "wait");
    add(
        HttpMethod.GET,
        WRITES,
        "kv.write_status",
        (exchange, caller, id, _) -> writes.status(exchange, caller, id.toString()));
  }

  private void add(
      HttpMethod method, String resource, String operation, Handler handler, String... parameters) {
    endpoints.add(
        new Endpoint(resource, method, meters.meter(operation), List.of(parameters), handler));
  }

  @Override
  public boolean serves(String path) {
    return resourceOf(path) != null;
  }

  private static @Nullable String resourceOf(String path) {
    if (path.startsWith(KEY)) {
      return KEY;
    }
    if (path.startsWith(WRITES)) {
      return WRITES;
    }
    return path.equals(KEYS) || path.equals(CHANGES) ? path : null;
  }

  @Override
  public void handle(Exchange exchange) {
    var resource = resourceOf(exchange.path());
    if (resource == null) {
      exchange.respond(
          refusal(HttpResponseStatus.NOT_FOUND, "no such endpoint; keys are under " + KEY));
      return;
    }
    var caller = gate.identify(exchange.headers());
    caller.requireScope(home);
    for (var endpoint : endpoints) {
      if (endpoint.method.equals(exchange.method()) && endpoint.resource.equals(resource)) {
        exchange.countAs(endpoint.meter);
        var name = Query.percentDecode(exchange.path().substring(resource.length()));
        endpoint.handler.handle(
            exchange, caller, name, Query.parse(exchange.query(), endpoint.parameters));
        return;
      }
    }
    exchange.refuseMethod(
        endpoints.stream()
            .filter(endpoint -> endpoint.resource.equals(resource))
            .map(endpoint -> endpoint.method.name())
            .collect(Collectors.joining(", ")));
  }

  @Override
  public FullHttpResponse refusal(Failure failure) {
    return KvErrors.of(failure, null);
  }

  @Override
  public FullHttpResponse refusal(HttpResponseStatus status, String message) {
    return KvErrors.of(status, message);
  }
}
