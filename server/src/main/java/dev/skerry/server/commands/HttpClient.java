package dev.skerry.server.commands;

import dev.skerry.features.json.JsonText;
import dev.skerry.server.http.Exchange;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** The connection of a command that came over HTTP. */
record HttpClient(Exchange exchange) implements Client {
  private static final int UNCOUNTED_BYTES = 32 << 10;

  @Override
  public JsonText hold(JsonText result) {
    if (result.length() > UNCOUNTED_BYTES) {
      exchange.reserve(result.length());
    }
    return result;
  }

  @Override
  public CompletableFuture<Void> patience(Duration time) {
    var patience = new CompletableFuture<Void>();
    exchange.loop().execute(() -> exchange.idleAtMost(time, () -> patience.complete(null)));
    return patience;
  }
}
