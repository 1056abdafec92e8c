package dev.skerry.server.commands;

import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** What a command needs of the connection that it came on. Any thread may call it. */
interface Client {
  /** Counts the memory of a result, or throws if there is none to spare. */
  JsonText hold(JsonText result);

  /**
   * Completes when the time is up, the client has left or the server is stopping. Complete it
   * yourself to stop waiting.
   */
  CompletableFuture<Void> patience(Duration time);
}
