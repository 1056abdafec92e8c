package dev.skerry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.TimeSource;
import dev.skerry.engine.log.LocalLog;
import dev.skerry.engine.store.NativeLibrary;
import dev.skerry.server.Server;
import dev.skerry.server.access.AdminToken;
import dev.skerry.server.http.Transport;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/**
 * What the launcher runs once after a build: a short life of a server, from which the JVM records
 * the classes and the method profiles that make later starts quick. It also unpacks the native
 * libraries for those starts.
 */
public final class Rehearsal {
  private static final String TOKEN = UUID.randomUUID().toString();
  private static final int CONNECTIONS = 16;
  private static final int ROUNDS = 25;
  private static final int KEYS_PER_ROUND = 30;

  /** A slow disk shortens the rehearsal, and does not lengthen the build. */
  private static final Duration LONGEST = Duration.ofSeconds(4);

  private Rehearsal() {}

  /** Takes the folder for the libraries, and an unused one for the data. */
  public static void main(String[] arguments) throws IOException {
    NativeLibrary.unpack(Path.of(arguments[0]));
    Transport.unpackLibrary(Path.of(arguments[0]));
    var serve =
        Main.commandLine(Map.of())
            .parseArgs("serve", "--listen", "127.0.0.1:0", "--data", arguments[1])
            .subcommand();
    var settings =
        ((ServeCommand) serve.commandSpec().userObject())
            .settings(Map.of(AdminToken.VARIABLE, TOKEN));
    try (var server = new Server(settings, TimeSource.SYSTEM, LocalLog::new);
        var clients = Executors.newFixedThreadPool(CONNECTIONS)) {
      var _ = Greeting.of(settings, server.address());
      IntStream.range(0, CONNECTIONS)
          .mapToObj(_ -> CompletableFuture.runAsync(() -> play(server.address()), clients))
          .toList()
          .forEach(CompletableFuture::join);
    }
  }

  private static void play(InetSocketAddress address) {
    long end = System.nanoTime() + LONGEST.toNanos();
    for (int round = 0; round < ROUNDS && System.nanoTime() - end < 0; round++) {
      try (var socket = connect(address);
          var pathSocket = connect(address)) {
        PathRehearsal.play(pathSocket, TOKEN);
        socket.getOutputStream().write(script().getBytes(UTF_8));
        socket.shutdownOutput();
        var answers = new String(socket.getInputStream().readAllBytes(), UTF_8);
        if (!answers.contains("\"mode\"") || answers.contains("HTTP/1.1 4")) {
          throw new IOException("the server's answers were wrong: " + answers);
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static Socket connect(InetSocketAddress address) throws IOException {
    var socket = new Socket(address.getAddress(), address.getPort());
    socket.setSoTimeout(60_000);
    return socket;
  }

  private static String command(String action, String members) {
    var body =
        "{\"namespace\":\"a\",\"partition\":\"b\",\"action\":\"%s\",\"payload\":{\"collection\":\"c\",%s}}"
            .formatted(action, members);
    return request("POST /v1/command", body);
  }

  private static String script() {
    var script = new StringBuilder();
    var puts = new ArrayList<String>();
    var value = "value ".repeat(40);
    for (int count = 0; count < KEYS_PER_ROUND; count++) {
      var key = "key/" + ThreadLocalRandom.current().nextInt(5000);
      script.append(request("PUT /v1/kv/" + key, value)).append(request("GET /v1/kv/" + key, ""));
      var id = "\"id\":\"" + key + "\"";
      script
          .append(
              command(
                  "document.put",
                  id + ",\"value\":{\"tag\":\"a\",\"item\":{\"qty\":1,\"ok\":true}}"))
          .append(command("document.get", id));
      puts.add("{\"op\":\"put\",\"key\":\"%s\",\"value\":\"%s\"}".formatted(key, value));
    }
    return script
        + request("POST /v1/kv", "{\"ops\":[" + String.join(",", puts) + "]}")
        + request("PUT /v1/kv/brief?ttl=1h", value)
        + request("DELETE /v1/kv/brief", "")
        + request("GET /v1/kv?limit=20", "")
        + request("GET /v1/changes?from=oldest&limit=20", "")
        + request("GET /health", "");
  }

  private static String request(String line, String body) {
    return "%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s"
        .formatted(line, TOKEN, body.length(), body);
  }
}
