package dev.skerry.server;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.testing.Eventually;
import dev.skerry.engine.testing.ManualTime;
import dev.skerry.server.http.HttpLimits;
import dev.skerry.server.webhooks.WebhookSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Deliveries under a clock that stands still. Every name resolves to loopback. */
class WebhookTest extends ServerFixture {
  private static final String JSON = "Content-Type: application/json";
  private static final String SCOPE = "\"namespace\":\"n\",\"partition\":\"p\"";

  private final ManualTime clock = new ManualTime();
  private final MockReceiver receiver = new MockReceiver();

  @BeforeEach
  void start() throws IOException {
    time = clock;
    webhooks =
        new WebhookSettings(
            null, List.of(), _ -> new InetAddress[] {InetAddress.getLoopbackAddress()});
    start(HttpLimits.withConnections(100));
  }

  @AfterEach
  @Override
  void stop() throws IOException {
    receiver.close();
    super.stop();
  }

  private Answer run(String token, String action, String payload) throws IOException {
    var body = "{%s,\"action\":\"%s\",\"payload\":%s}".formatted(SCOPE, action, payload);
    try (var socket =
        send(head("POST /v1/command", body.length(), JSON).replace(TOKEN, token) + body)) {
      var answer = answerOn(socket);
      assertEquals(200, answer.status(), answer.body());
      return answer;
    }
  }

  private Answer run(String action, String payload) {
    try {
      return run(TOKEN, action, payload);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private String job(String id, String queue, String target) {
    return "{\"id\":\"%s\",\"queue\":\"%s\",\"delivery\":{\"url\":\"%s\"}}"
        .formatted(id, queue, receiver.url(target));
  }

  private void enqueue(String id, String target) {
    run("job.enqueue", job(id, "q", target));
  }

  private void enqueueMany(int count, String queue, String target) {
    run(
        "transaction",
        IntStream.range(0, count)
            .mapToObj(
                i ->
                    "{\"action\":\"job.enqueue\",\"payload\":"
                        + job(queue + i, queue, target)
                        + "}")
            .collect(Collectors.joining(",", "{\"commands\":[", "]}")));
  }

  private Answer get(String id) {
    return run("job.get", "{\"id\":\"" + id + "\"}");
  }

  private Answer reaches(String id, String status) {
    Eventually.holds(id + " is " + status, () -> status.equals(get(id).field("status")));
    return get(id);
  }

  private void counts(String queue, String status, int count) {
    Eventually.holds(
        count + " are " + status,
        () ->
            run("queue.stats", "{\"queue\":\"" + queue + "\"}")
                .body()
                .contains("\"" + status + "\":" + count));
  }

  @Test
  void eachRequestHasTwentySecondsOfItsOwn() throws IOException {
    enqueue("early", "/silent");
    var early = receiver.await(0);
    clock.advance(Duration.ofMillis(1));
    enqueue("late", "/silent");
    var late = receiver.await(1);
    clock.advance(Duration.ofMillis(19_999));

    assertEquals("no whole answer in 20 s", reaches("early", "ready").field("last_error"));
    Eventually.holds("the request is broken off", early.connection()::isClosed);
    late.reply(MockReceiver.OK);
    reaches("late", "completed");
  }

  @Test
  void theTimeLimitCoversTheBodyOfTheReply() throws IOException {
    enqueue("a", "/stalls");
    var stalled = receiver.await(0);
    stalled.reply("HTTP/1.1 200 OK\r\nContent-Length: 10\r\n\r\nhalf");
    enqueue("meanwhile", "/ok");
    reaches("meanwhile", "completed");
    clock.advance(Duration.ofSeconds(20));

    assertEquals("no whole answer in 20 s", reaches("a", "ready").field("last_error"));
    Eventually.holds("the request is broken off", stalled.connection()::isClosed);
  }

  @Test
  void aLongReplyIsNotReadToItsEnd() throws IOException {
    enqueue("a", "/long");
    var delivery = receiver.await(0);
    delivery.reply("HTTP/1.1 200 OK\r\nContent-Length: 999999999\r\n\r\n" + "x".repeat(64 << 10));
    reaches("a", "completed");
    Eventually.holds("the connection is given up", delivery.connection()::isClosed);
  }

  @Test
  void anAttemptCutShortByAStopIsRepeatedOnceItsLeaseLapses() throws IOException {
    enqueue("a", "/silent");
    var first = receiver.await(0);
    server.close();
    clock.advance(Duration.ofMillis(29_999));
    start();
    enqueue("later", "/ok");
    reaches("later", "completed");
    assertTrue(get("a").body().contains("\"attempt\":1,"));

    clock.advance(Duration.ofMillis(1));
    var second = receiver.await(2);
    assertEquals("a", second.headers().get("Substrate-Job-Id"));
    assertEquals(
        Long.parseLong(first.headers().get("Substrate-Timestamp")) + 30_000,
        Long.parseLong(second.headers().get("Substrate-Timestamp")));
    second.reply(MockReceiver.OK);
    assertNull(reaches("a", "completed").field("last_error"));
  }

  @Test
  void aSilentReceiverHoldsUpNoOtherQueueAndNoWrite() {
    enqueueMany(50, "silent", "/silent");
    receiver.await(49);
    // No backoff ends while the clock stands still, so these are all first attempts.
    enqueueMany(500, "quick", "/ok");
    counts("quick", "completed", 500);
    counts("silent", "leased", 50);
    assertEquals(550, receiver.deliveries.size());

    clock.advance(Duration.ofSeconds(20));
    counts("silent", "ready", 50);
  }

  @Test
  void aConnectionIsKeptWhateverTheReplysFraming() throws IOException {
    var replies =
        List.of(
            MockReceiver.OK,
            "HTTP/1.1 204 No Content\r\n\r\n",
            "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n",
            "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n",
            MockReceiver.OK);
    for (int i = 0; i < replies.size(); i++) {
      enqueue("job" + i, "/held");
      receiver.await(i).reply(replies.get(i));
      reaches("job" + i, "completed");
    }
    assertEquals(1, receiver.connections.size());
  }

  @Test
  void aConnectionThatTheReceiverHasJustClosedCostsNoAttempt() throws IOException {
    for (int i = 0; i < 10; i++) {
      enqueue("job" + i, "/ok");
      var id = "job" + i;
      Eventually.holds(
          "an outcome", () -> get(id).body().matches(".*(completed_at_ms|last_error).*"));
      assertNull(get(id).field("last_error"));
      receiver.await(i).connection().close();
    }
  }

  @Test
  void theTargetIsSentAsGiven() throws IOException {
    var targets = List.of("/a/../b/./c", "/%2f%zz?x=[1]&y=%20+", "/?", "//a//b?c");
    for (int i = 0; i < targets.size(); i++) {
      var id = "job" + i;
      int sent = i + 1;
      enqueue(id, targets.get(i));
      Eventually.holds(
          id, () -> receiver.deliveries.size() == sent || get(id).field("last_error") != null);
      assertNull(get(id).field("last_error"));
      assertEquals(targets.get(i), receiver.await(i).target());
      receiver.await(i).reply(MockReceiver.OK);
    }
  }

  @Test
  void aRefusedNameEndsInADeadLetterEvenIfTheAdminHasAConnectionThere() throws IOException {
    var claims =
        "{%s,\"id\":\"t\",\"resources\":[\"*\"],\"permissions\":[\"write\"],\"expires_at_ms\":%d}"
            .formatted(SCOPE, clock.wallMillis() + 60_000);
    var token = call("POST /v1/service-tokens", claims, JSON).field("token");
    enqueue("admin", "/ok");
    reaches("admin", "completed");

    run(token, "job.enqueue", job("service", "q", "/ok"));
    assertTrue(reaches("service", "dead_letter").field("last_error").contains("--webhook-allow"));
    assertEquals(1, receiver.deliveries.size());
  }
}
