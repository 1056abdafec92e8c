package dev.skerry.client;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A command that has no final answer yet. Once it is queued, only the loop changes it. */
final class Pending {
  final long id;
  final String text;
  final boolean writes;

  /** A claim that waits, which the server takes out of the order of commands. */
  final boolean waits;

  /** Whether its caller may have sent more without waiting, and so counts on the order. */
  final boolean keepsPlace;

  final CompletableFuture<JsonNode> answer = new CompletableFuture<>();

  /** Whether an attempt may have been applied without our hearing of it. */
  boolean mayHaveRun;

  /** Why it is to be sent again, if the server's answer is the reason. */
  @Nullable SkerryException refusal;

  int setbacks;
  long firstSetbackNanos;

  Pending(long id, String text, boolean writes, boolean waits, boolean pipelined) {
    this.id = id;
    this.text = text;
    this.writes = writes;
    this.waits = waits;
    keepsPlace = pipelined && !waits;
  }

  void noteSetback() {
    if (setbacks++ == 0) {
      firstSetbackNanos = System.nanoTime();
    }
  }

  /** Fails without a verdict on the earlier attempts. */
  void giveUp(SkerryException cause) {
    answer.completeExceptionally(cause.withOutcomeUnknown(writes && mayHaveRun));
  }
}
