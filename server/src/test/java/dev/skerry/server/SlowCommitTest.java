package dev.skerry.server;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.testing.Eventually;
import dev.skerry.server.http.HttpLimits;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What clients are told when the log is slow, or loses a batch. */
class SlowCommitTest extends ServerFixture {
  @BeforeEach
  void startWithTheLogHeld() throws IOException {
    start(HttpLimits.withConnections(100));
    gate = new CompletableFuture<>();
  }

  private String statusOf(String id) {
    return call("GET /v1/writes/" + id, "").outcome();
  }

  @Test
  void aWriteThatIsNotConfirmedInTimeIsUnknownAndInvisibleUntilItCommits() {
    var answer = call("PUT /v1/kv/k", "v", "Prefer: wait=1");
    assertEquals("504 outcome_unknown", answer.outcome());
    var id = answer.field("write_id");
    assertEquals("/v1/writes/" + id, answer.headers().get("location"));
    assertEquals("wait=1", answer.headers().get("preference-applied"));
    assertEquals("200 pending", statusOf(id));
    assertEquals(404, call("GET /v1/kv/k", "").status());
    assertTrue(call("GET /v1/changes?from=oldest", "").body().contains("\"changes\":[]"));

    gate.complete(null);
    Eventually.holds("the commit", () -> statusOf(id).equals("200 committed"));
    assertEquals("v", call("GET /v1/kv/k", "").body());
  }

  @Test
  void aRefusalDoesNotRevealAWriteThatIsNotDurable() {
    assertEquals(202, call("PUT /v1/kv/k", "v", "Prefer: respond-async").status());
    assertEquals(
        "503 backpressure",
        call("PUT /v1/kv/k", "v", "If-None-Match: *", "Prefer: wait=1").outcome());
    gate.complete(null);
    assertEquals(
        "412 precondition_failed",
        call("PUT /v1/kv/k", "v", "If-None-Match: *", "Prefer: respond-async").outcome());
  }

  @Test
  void aLostWriteIsNotCommittedForGood() {
    var accepted = call("PUT /v1/kv/a", "v", "Prefer: respond-async").field("write_id");
    gate.completeExceptionally(new IOException("injected"));
    var answer = call("PUT /v1/kv/b", "v");
    assertEquals("503 not_committed", answer.outcome());

    gate = CompletableFuture.completedFuture(null);
    assertEquals(200, call("PUT /v1/kv/c", "v").status());
    assertEquals("200 not_committed", statusOf(accepted));
    assertEquals("200 not_committed", statusOf(answer.field("write_id")));
    assertEquals(404, call("GET /v1/kv/a", "").status());
  }
}
