package dev.skerry.server.ops;

import dev.skerry.engine.shard.Shard;
import dev.skerry.engine.store.DiskGuard;
import dev.skerry.server.access.AdminToken;
import dev.skerry.server.commands.CommandErrors;
import dev.skerry.server.commands.CommandErrorsDoor;
import dev.skerry.server.http.Exchange;
import dev.skerry.server.http.Json;
import dev.skerry.server.http.RequestMeters;
import dev.skerry.server.http.Responses;
import io.netty.buffer.ByteBufOutputStream;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** {@code /health}, {@code /ready} and {@code /metrics}. */
public final class OpsDoor implements CommandErrorsDoor {
  private static final Set<String> PATHS = Set.of("/health", "/ready", "/metrics");

  private final Shard shard;
  private final DiskGuard disk;
  private final AdminToken token;
  private final PrometheusRegistry registry;
  private final Executor pool;
  private final RequestMeters.Meter meter;

  public OpsDoor(
      Shard shard,
      DiskGuard disk,
      AdminToken token,
      PrometheusRegistry registry,
      Executor pool,
      RequestMeters meters) {
    this.shard = shard;
    this.disk = disk;
    this.token = token;
    this.registry = registry;
    this.pool = pool;
    meter = meters.meter("monitoring");
  }

  @Override
  public boolean serves(String path) {
    return PATHS.contains(path);
  }

  @Override
  public void handle(Exchange exchange) {
    exchange.countAs(meter);
    if (!exchange.method().equals(HttpMethod.GET) && !exchange.method().equals(HttpMethod.HEAD)) {
      exchange.refuseMethod("GET, HEAD");
      return;
    }
    switch (exchange.path()) {
      case "/health" -> exchange.respond(health());
      case "/ready" -> exchange.respond(readiness());
      default -> {
        token.check(exchange.headers().get(HttpHeaderNames.AUTHORIZATION));
        exchange.respondWhenDone(CompletableFuture.supplyAsync(this::metrics, pool));
      }
    }
  }

  private static FullHttpResponse health() {
    return Json.small(
        HttpResponseStatus.OK,
        json ->
            json.writeStringProperty("status", "ok")
                .writeStringProperty("mode", "standalone")
                .writeStringProperty("version", Version.CURRENT));
  }

  /** A full disk leaves the server ready: a balancer that dropped it would cut off the deletes. */
  private FullHttpResponse readiness() {
    if (!shard.isWriting()) {
      return CommandErrors.error(503, "not_ready", "storage takes no writes");
    }
    return Json.small(
        HttpResponseStatus.OK,
        json ->
            json.writeStringProperty("status", "ready")
                .writeBooleanProperty("disk_full", !disk.hasRoom()));
  }

  private FullHttpResponse metrics() {
    var text = Unpooled.buffer();
    try {
      PrometheusTextFormatWriter.create().write(new ByteBufOutputStream(text), registry.scrape());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Responses.of(HttpResponseStatus.OK, PrometheusTextFormatWriter.CONTENT_TYPE, text);
  }
}
