package dev.skerry.server;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;

import dev.skerry.server.http.HttpLimits;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Live queries while the commit log is held up. */
class LiveQueryFaultTest extends ServerFixture {
  private static final String SCOPE = "\"namespace\":\"app\",\"partition\":\"default\"";
  private static final String JSON = "Content-Type: application/json";
  private static final String FIRST =
      """
      {"type":"subscribe","collection":"c","sort":{"field":"n","direction":"asc"},"limit":1}\
      """;

  private final HttpClient client = HttpClient.newHttpClient();

  private static final class Inbox implements WebSocket.Listener {
    private final BlockingQueue<String> messages = new LinkedBlockingQueue<>();
    private final StringBuilder begun = new StringBuilder();

    @Override
    public CompletableFuture<?> onText(WebSocket socket, CharSequence part, boolean last) {
      begun.append(part);
      if (last) {
        messages.add(begun.toString());
        begun.setLength(0);
      }
      socket.request(1);
      return CompletableFuture.completedFuture(null);
    }

    /** The ids of the documents in the next message. */
    List<String> nextIds() throws InterruptedException {
      var message = messages.poll(30, TimeUnit.SECONDS);
      assertNotNull(message);
      return Pattern.compile("\"id\":\"(\\w+)\"")
          .matcher(message)
          .results()
          .map(id -> id.group(1))
          .toList();
    }
  }

  @BeforeEach
  void startServer() throws IOException {
    start(HttpLimits.withConnections(100));
  }

  @AfterEach
  void stopClient() {
    client.shutdownNow();
  }

  private Answer command(String action, String fields) {
    var body =
        "{%s,\"action\":\"%s\",\"payload\":{\"collection\":\"c\",%s}}"
            .formatted(SCOPE, action, fields);
    return call("POST /v1/command", body, JSON);
  }

  private void put(String id, int n, String more) {
    var fields = "\"id\":\"%s\",\"value\":{\"n\":%d}%s".formatted(id, n, more);
    assertEquals(200, command("document.put", fields).status());
  }

  private Inbox subscribe() throws InterruptedException {
    var claims =
        """
        {%s,"id":"u","resources":["c"],"permissions":["subscribe"],"expires_at_ms":%d}\
        """
            .formatted(SCOPE, time.wallMillis() + 600_000);
    var token = call("POST /v1/capabilities", claims, JSON).field("token");
    var inbox = new Inbox();
    var address = URI.create("ws://127.0.0.1:" + server.address().getPort() + "/v1/ws");
    var socket = client.newWebSocketBuilder().buildAsync(address, inbox).join();
    socket.sendText("{\"type\":\"auth\",\"token\":\"" + token + "\"}", true).join();
    socket.sendText(FIRST, true).join();
    assertEquals(List.of(), inbox.nextIds());
    return inbox;
  }

  @Test
  void aSnapshotHoldsNoDocumentThatHasExpiredButIsNotSwept() throws InterruptedException {
    put("lasting", 3, "");
    var early = subscribe();
    assertEquals(List.of("lasting"), early.nextIds());
    put("spare", 2, ",\"ttl_ms\":1000");
    put("first", 1, ",\"ttl_ms\":1000");
    gate = new CompletableFuture<>();
    while (command("document.get", "\"id\":\"first\"").status() == 200) {
      Thread.sleep(20);
    }
    assertEquals(List.of("lasting"), subscribe().nextIds());
  }

  @Test
  void aWriteIsSentOnlyOnceItHasCommitted() throws InterruptedException {
    put("old", 2, "");
    gate = new CompletableFuture<>();
    var write = CompletableFuture.runAsync(() -> put("new", 1, ""), Thread::startVirtualThread);
    Thread.sleep(SOON);
    var inbox = subscribe();
    assertEquals(List.of("old"), inbox.nextIds());
    gate.complete(null);
    write.join();
    assertEquals(List.of("new"), inbox.nextIds());
  }
}
