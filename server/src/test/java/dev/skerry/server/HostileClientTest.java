package dev.skerry.server;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.testing.Eventually;
import dev.skerry.server.http.HttpLimits;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

/** Clients that are slow, huge or never read. */
class HostileClientTest extends ServerFixture {
  private static final int MIB = 1 << 20;
  private static final long MEMORY = 32 * MIB;

  private void startPatient() throws IOException {
    start(new HttpLimits(500, MEMORY, NEVER, NEVER, NEVER, NEVER));
  }

  private void awaitServed(String line, String body) {
    Eventually.holds(
        line + " is served",
        () -> {
          assertEquals(200, call("PUT /v1/kv/small", "v").status());
          assertTrue(metric("skerry_transit_bytes") <= MEMORY);
          return call(line, body).status() == 200;
        });
  }

  private void awaitMemoryBack() {
    Eventually.holds("the memory is given back", () -> metric("skerry_transit_bytes") < 4096);
  }

  @Test
  void aSlowHeadIsCutOffAndASlowBodyGets408() throws IOException {
    start(new HttpLimits(500, MEMORY, SOON, SOON, NEVER, NEVER));
    var silent = send("");
    var halfASecondHead = send(head("GET /health", 0) + "GET /hea");
    var halfABody = send(head("PUT /v1/kv/k", 10) + "half");
    assertEquals(-1, silent.getInputStream().read());
    assertEquals(200, answerOn(halfASecondHead).status());
    assertEquals(-1, halfASecondHead.getInputStream().read());
    assertEquals("408 body_timeout", answerOn(halfABody).outcome());
    assertEquals(404, call("GET /v1/kv/k", "").status());
  }

  @Test
  void aPromiseOfALargeBodyCostsNothing() throws IOException {
    startPatient();
    for (int count = 0; count < 200; count++) {
      send(head("PUT /v1/kv/stalled", 16 * MIB) + "x");
    }
    assertEquals(200, call("PUT /v1/kv/k", "x".repeat(16 * MIB)).status());
  }

  @Test
  void stalledBodiesAreShedToMakeRoom() throws IOException {
    startPatient();
    for (int count = 0; count < 30; count++) {
      send(head("PUT /v1/kv/stalled", 2 * MIB) + "x".repeat(2 * MIB - 1));
    }
    awaitServed("PUT /v1/kv/k", "x".repeat(8 * MIB));
  }

  @Test
  void stalledHeadsAreBoundedWithoutAToken() throws IOException {
    startPatient();
    for (int count = 0; count < 60; count++) {
      send("GET /" + "x".repeat(MIB - 100));
    }
    awaitServed("PUT /v1/kv/k", "x".repeat(8 * MIB));
  }

  @Test
  void clientsThatNeverReadAreShedToMakeRoom() throws IOException {
    startPatient();
    assertEquals(200, call("PUT /v1/kv/k", "x".repeat(8 * MIB)).status());
    for (int count = 0; count < 20; count++) {
      send(head("GET /v1/kv/k", 0).repeat(3));
    }
    awaitServed("GET /v1/kv/k", "");
  }

  @Test
  void aClientThatNeverReadsIsDroppedInTheEnd() throws IOException {
    start(new HttpLimits(500, MEMORY, NEVER, NEVER, NEVER, SOON));
    assertEquals(200, call("PUT /v1/kv/k", "x".repeat(8 * MIB)).status());
    var deaf = send(head("GET /v1/kv/k", 0).repeat(100));
    assertEquals('H', deaf.getInputStream().read());
    Eventually.holds("it is dropped", () -> metric("skerry_connections") == 1);
    awaitMemoryBack();
  }

  @Test
  void aSlowReaderThatKeepsReadingGetsItsWholeAnswer() throws IOException {
    start(new HttpLimits(500, MEMORY, NEVER, NEVER, NEVER, Duration.ofSeconds(1)));
    assertEquals(200, call("PUT /v1/kv/k", "x".repeat(8 * MIB)).status());
    var in = send(head("GET /v1/kv/k", 0, "Connection: close")).getInputStream();
    int received = 0;
    for (int piece = 0; piece < 40; piece++) {
      received += in.readNBytes(24 << 10).length;
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(40));
    }
    assertTrue(received + in.readAllBytes().length > 8 * MIB);
  }

  @Test
  void aPageThatWouldSwellPastTheBudgetIsRefused() throws IOException {
    startPatient();
    assertEquals(200, call("PUT /v1/kv/k", "\1".repeat(8 * MIB)).status());
    assertEquals("503 backpressure", call("GET /v1/kv", "").outcome());
    assertEquals(200, call("GET /v1/kv?keys_only=true", "").status());
    awaitMemoryBack();
  }

  @Test
  void connectionsPastTheLimitAreTurnedAway() throws IOException {
    start(new HttpLimits(1, MEMORY, NEVER, NEVER, NEVER, NEVER));
    var first = send(head("GET /health", 0));
    assertEquals(200, answerOn(first).status());
    assertEquals("503 backpressure", call("GET /health", "").outcome());
    first.close();
    Eventually.holds("there is room", () -> call("GET /health", "").status() == 200);
  }
}
