package dev.skerry.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.skerry.engine.TimeSource;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.log.CommitLog;
import dev.skerry.engine.log.LocalLog;
import dev.skerry.engine.store.Batch;
import dev.skerry.server.access.AdminToken;
import dev.skerry.server.http.HttpLimits;
import dev.skerry.server.paths.PathSettings;
import dev.skerry.server.webhooks.WebhookSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** A server in this process, with short time limits and a commit log that a test can hold up. */
abstract class ServerFixture {
  static final String TOKEN = "a-token-for-tests-0123456789";
  static final Duration SOON = Duration.ofMillis(300);
  static final Duration NEVER = Duration.ofHours(1);

  @TempDir Path folder;

  /** Appends wait for this, and are lost if it fails. */
  volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);

  TimeSource time = TimeSource.SYSTEM;
  WebhookSettings webhooks = WebhookSettings.DEFAULT;
  Server server;
  private final List<Socket> sockets = new ArrayList<>();

  record Answer(int status, Map<String, String> headers, String body) {
    String field(String name) {
      var match = Pattern.compile("\"" + name + "\":\"([^\"]*)\"").matcher(body);
      return match.find() ? match.group(1) : null;
    }

    String outcome() {
      return status + " " + field(status < 400 ? "status" : "error");
    }
  }

  void start(HttpLimits limits) throws IOException {
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    var settings =
        new Settings(
            folder,
            address,
            AdminToken.of(TOKEN, "the test"),
            new Scopes.Name("app", "default"),
            null,
            NEVER,
            4 << 20,
            1L << 20,
            limits,
            PathSettings.DEFAULT,
            webhooks,
            false,
            false);
    server = new Server(settings, time, (store, disk) -> gated(new LocalLog(store, disk)));
  }

  @AfterEach
  void stop() throws IOException {
    gate.complete(null);
    for (var socket : sockets) {
      socket.close();
    }
    server.close();
  }

  private CommitLog gated(CommitLog real) {
    return new CommitLog() {
      @Override
      public CompletableFuture<Void> open(Runnable onLost) {
        return real.open(onLost);
      }

      @Override
      public CompletableFuture<Void> append(Batch batch) {
        return batch.opensEpoch() ? real.append(batch) : gate.thenCompose(_ -> real.append(batch));
      }

      @Override
      public int window() {
        return real.window();
      }

      @Override
      public CompletableFuture<Void> readBarrier() {
        return real.readBarrier();
      }

      @Override
      public void close() {
        real.close();
      }
    };
  }

  static String head(String line, long length, String... headers) {
    return "%s HTTP/1.1\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n%s\r\n"
        .formatted(
            line,
            TOKEN,
            length,
            Arrays.stream(headers).map(header -> header + "\r\n").collect(Collectors.joining()));
  }

  /** Sends the text on a new connection, and reads nothing. */
  Socket send(String text) {
    try {
      var socket = new Socket();
      sockets.add(socket);
      socket.setReceiveBufferSize(16 << 10);
      socket.setSoTimeout(60_000);
      socket.connect(server.address());
      socket.getOutputStream().write(text.getBytes(ISO_8859_1));
      return socket;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Answer call(String line, String body, String... headers) {
    try (var socket = send(head(line, body.length(), headers) + body)) {
      return answerOn(socket);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Answer answerOn(Socket socket) throws IOException {
    var in = socket.getInputStream();
    var head = new StringBuilder();
    while (head.indexOf("\r\n\r\n") < 0) {
      int next = in.read();
      assertNotEquals(-1, next, "closed without an answer");
      head.append((char) next);
    }
    var headers =
        head.toString()
            .strip()
            .lines()
            .skip(1)
            .map(line -> line.split(": ", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
    var body = in.readNBytes(Integer.parseInt(headers.get("content-length")));
    return new Answer(
        Integer.parseInt(head.substring(9, 12)), headers, new String(body, ISO_8859_1));
  }

  double metric(String series) {
    return call("GET /metrics", "")
        .body()
        .lines()
        .filter(line -> line.startsWith(series + " "))
        .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
        .sum();
  }
}
