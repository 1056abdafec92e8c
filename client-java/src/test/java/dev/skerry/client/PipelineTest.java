package dev.skerry.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.JsonNode;

/** Plays the server, for the refusals that a healthy one does not give. */
@Timeout(60)
class PipelineTest implements Pipeline.Wire {
  private final BlockingQueue<String> sent = new LinkedBlockingQueue<>();
  private Pipeline pipeline = retryingFor(Duration.ofMinutes(1));

  @Test
  void refusedWritesAreRepeatedInOrderAndNothingOvertakesThem() throws Exception {
    var first = write(1);
    var second = write(2);
    expectSent("1", "2");
    refuse(1, "storage_error");
    var unused = write(3);
    refuse(2, "overloaded");
    expectSent("1");
    accept(1);
    expectSent("2");
    accept(2);
    expectSent("3");
    assertEquals(1, first.join().asLong());
    assertEquals(2, second.join().asLong());
  }

  @Test
  void aRefusedWriteThatWasOvertakenFailsInsteadOfLandingLate() throws Exception {
    var first = write(1);
    var unused = write(2);
    expectSent("1", "2");
    refuse(1, "overloaded");
    accept(2);
    assertFalse(failureOf(first).outcomeUnknown());
    expectSent();
  }

  @Test
  void aRefusedWriteDoesNotLandAfterOneWhoseOutcomeIsUnknown() throws Exception {
    var first = write(1);
    var unused = write(2);
    expectSent("1", "2");
    refuse(1, "overloaded");
    refuse(2, "storage_error");
    assertFalse(failureOf(first).outcomeUnknown());
    expectSent("2");
  }

  @Test
  void anAnswerGivenWithoutAnEarlierWriteIsAskedForAgain() throws Exception {
    var unused = write(1);
    var guarded = write(2);
    expectSent("1", "2");
    refuse(1, "overloaded");
    refuse(2, "conflict");
    expectSent("1");
    accept(1);
    expectSent("2");
    accept(2);
    assertEquals(2, guarded.join().asLong());
  }

  @Test
  void givingUpSaysWhetherTheWriteMayHaveHappened() {
    pipeline = retryingFor(Duration.ZERO);
    var answers =
        List.of(write(1), write(2), write(3), add(new Pending(4, "4", false, false, true)));
    refuse(1, "overloaded");
    refuse(2, "internal");
    onLoop(() -> pipeline.lost(new SkerryException("unavailable", "gone"), false));
    assertEquals(
        List.of(false, true, true, false),
        answers.stream().map(answer -> failureOf(answer).outcomeUnknown()).toList());
  }

  private Pipeline retryingFor(Duration time) {
    return new Pipeline(this, new Endpoint(URI.create("http://127.0.0.1"), null, time));
  }

  private CompletableFuture<JsonNode> write(long id) {
    return add(new Pending(id, String.valueOf(id), true, false, true));
  }

  private CompletableFuture<JsonNode> add(Pending command) {
    onLoop(() -> pipeline.add(command));
    return command.answer;
  }

  private void accept(long id) {
    onLoop(() -> pipeline.answered(Json.object("id", id, "result", id)));
  }

  private void refuse(long id, String code) {
    onLoop(() -> pipeline.answered(Json.object("id", id, "error", Map.of("code", code))));
  }

  private void expectSent(String... ids) throws InterruptedException {
    for (var id : ids) {
      assertEquals(id, sent.take());
    }
    onLoop(() -> assertNull(sent.peek()));
  }

  private static SkerryException failureOf(CompletableFuture<JsonNode> answer) {
    return assertThrows(SkerryException.class, () -> Threads.await(answer));
  }

  private static void onLoop(Runnable step) {
    CompletableFuture.runAsync(step, Threads::onLoop).join();
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public void open() {}

  @Override
  public void send(String text) {
    sent.add(text);
  }
}
