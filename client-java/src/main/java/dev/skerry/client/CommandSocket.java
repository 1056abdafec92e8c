package dev.skerry.client;

import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One connection to {@code /v1/commands}, opened when first needed. Any thread may submit. */
final class CommandSocket implements Link.Listener, Pipeline.Wire {
  /** Bounds what unanswered commands hold: 64 Mi characters, or 32,768 small commands. */
  private static final int ROOM = 64 << 20;

  private static final int LEAST_WEIGHT = 2048;

  private final Endpoint endpoint;
  private final ObjectNode scope;
  private final Link link;
  private final Pipeline pipeline;
  private final AtomicLong lastId = new AtomicLong();
  private final String requestIdStem = UUID.randomUUID().toString().replace("-", "") + ".";
  private final Semaphore room = new Semaphore(ROOM, true);
  private boolean closed; // Loop thread only.

  CommandSocket(Endpoint endpoint, ObjectNode scope, Supplier<String> token) {
    this.endpoint = endpoint;
    this.scope = scope;
    link = new Link(endpoint, "/v1/commands", token, this);
    pipeline = new Pipeline(this, endpoint);
  }

  /** Blocks while too much is unanswered. The future completes on the loop. */
  CompletableFuture<JsonNode> submit(Command command, boolean pipelined) {
    long id = lastId.incrementAndGet();
    var envelope = command.toJson().setAll(scope).put("id", id);
    if (command.requestId() != null || command.effect() == Command.Effect.WRITE) {
      envelope.put(
          "request_id", Objects.requireNonNullElse(command.requestId(), requestIdStem + id));
    }
    var pending =
        new Pending(id, Json.message(envelope), command.writes(), command.waits(), pipelined);
    int weight = Math.max(LEAST_WEIGHT, pending.text.length());
    try {
      room.acquire(weight);
    } catch (InterruptedException e) {
      throw SkerryException.interrupted();
    }
    var unused = pending.answer.whenComplete((result, failure) -> room.release(weight));
    Threads.onLoop(
        () -> {
          if (closed) {
            pending.giveUp(SkerryException.closed());
          } else {
            pipeline.add(pending);
          }
        });
    return pending.answer;
  }

  /** Gives what has been submitted the retry time to finish. */
  void close() {
    try {
      if (room.tryAcquire(ROOM, endpoint.retryFor().toMillis(), TimeUnit.MILLISECONDS)) {
        room.release(ROOM);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    Threads.onLoop(
        () -> {
          closed = true;
          link.close();
          pipeline.lost(SkerryException.closed(), true);
        });
  }

  @Override
  public void opened() {
    pipeline.pump();
  }

  @Override
  public void received(JsonNode frame) {
    if (frame.path("id").isNumber()) {
      pipeline.answered(frame);
    } else if (frame.has("id")) {
      // Some command was unreadable and will never be answered. Nothing says which.
      link.drop(SkerryException.in(frame));
    }
  }

  @Override
  public void lost(SkerryException cause, boolean refused) {
    pipeline.lost(cause, refused);
  }

  @Override
  public boolean isOpen() {
    return link.isOpen();
  }

  @Override
  public void open() {
    link.open();
  }

  @Override
  public void send(String text) {
    link.send(text);
  }
}
