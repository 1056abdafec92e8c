package dev.skerry.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WorkerTest extends ClientFixture {
  private final BlockingQueue<Task> started = new LinkedBlockingQueue<>();
  private final Semaphore mayFinish = new Semaphore(0);

  private void enqueue(String... ids) {
    Stream.of(ids)
        .forEach(id -> skerry.jobs().enqueue(NewJob.of("work", id).id(id).maxAttempts(2)).run());
  }

  private void hold(Task task) throws InterruptedException {
    started.add(task);
    mayFinish.acquire();
  }

  @Test
  void aHandlersOutcomeIsReported() throws Exception {
    enqueue("fine", "hopeless", "flaky", "huge", "bug");
    skerry
        .worker("work")
        .start(
            task -> {
              switch (task.payload(String.class)) {
                case "fine" -> task.setResult(42);
                case "hopeless" -> throw JobFailure.permanent("no");
                case "flaky" -> throw JobFailure.retryAfter(Duration.ZERO, "later");
                case "huge" -> task.setResult("x".repeat(1 << 20));
                default -> throw new IOException("broken");
              }
            });
    awaitEquals("java.io.IOException: broken", () -> job("bug").lastError());
    assertEquals(42, job("fine").result().asInt());
    assertEquals("dead_letter 1", job("hopeless").status() + " " + job("hopeless").attempt());
    assertEquals("dead_letter 2", job("flaky").status() + " " + job("flaky").attempt());
    assertTrue(job("huge").lastError().contains("request_too_large"));
  }

  @Test
  void aStoppingWorkerFinishesItsJobsAndClaimsNoMore() throws Exception {
    enqueue("a", "b", "c");
    var worker = skerry.worker("work").concurrency(2).start(this::hold);
    next(started);
    next(started);
    var stopped = CompletableFuture.supplyAsync(() -> worker.stop(PATIENCE), Threads.POOL);
    worker.ended().join();
    mayFinish.release(2);
    assertTrue(stopped.join());
    assertEquals(
        List.of("completed", "completed", "ready"),
        skerry.jobs().stream("work", null).map(Job::status).toList());
  }

  @Test
  void aHandlerThatOutlastsTheGraceIsInterrupted() throws Exception {
    enqueue("a");
    var worker = skerry.worker("work").start(this::hold);
    next(started);
    assertFalse(worker.stop(Duration.ZERO));
    awaitEquals("java.lang.InterruptedException", () -> job("a").lastError());
  }

  @Test
  void aWorkerStoppedWithoutGraceLeavesNoClaimBehind() throws Exception {
    enqueue("first");
    var worker = skerry.worker("work").concurrency(2).start(task -> {});
    awaitEquals("completed", () -> job("first").status());
    worker.stop(Duration.ZERO);
    enqueue("second");
    // Waiting out a claim on another queue gives a stray one its chance.
    skerry.jobs().claim("other", "test", 1, Duration.ofMillis(300)).run();
    assertEquals("ready", job("second").status());
  }

  @Test
  void heartbeatsKeepALeaseUntilTheJobIsCancelled() throws Exception {
    enqueue("a");
    var worker = skerry.worker("work").lease(Duration.ofMillis(1500)).start(this::hold);
    var task = next(started);
    awaitEquals(true, () -> job("a").updatedAtMs() > task.job().updatedAtMs() + 1500);
    assertFalse(task.isLeaseLost());
    skerry.jobs().cancel("a").run();
    assertTrue(worker.stop(PATIENCE));
    assertTrue(task.isLeaseLost());
  }

  @Test
  void aRefusedWorkerEndsWithTheReason() {
    try (var stranger = settings.token("wrong").build()) {
      assertFails("unauthorized", stranger.worker("work").start(this::hold).ended()::join);
    }
  }
}
