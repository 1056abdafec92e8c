package dev.skerry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.TimeSource;
import dev.skerry.engine.log.LocalLog;
import dev.skerry.engine.store.NativeLibrary;
import dev.skerry.server.Server;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;

/**
 * What the launcher runs once after a build: a short life of a server, from which the JVM records
 * the classes that later starts need. It also unpacks the native library for those starts.
 */
public final class Rehearsal {
  private static final String TOKEN = UUID.randomUUID().toString();

  private Rehearsal() {}

  /** Takes the folder for the library, and an unused one for the data. */
  public static void main(String[] arguments) throws IOException {
    NativeLibrary.unpack(Path.of(arguments[0]));
    var serve =
        Main.commandLine(Map.of())
            .parseArgs("serve", "--listen", "127.0.0.1:0", "--data", arguments[1])
            .subcommand();
    var settings = ((ServeCommand) serve.commandSpec().userObject()).settings(TOKEN);
    try (var server = new Server(settings, TimeSource.SYSTEM, LocalLog::new)) {
      var _ = Greeting.of(settings, server.address());
      var address = server.address();
      call(address, "GET /health", "");
      call(address, "PUT /v1/kv/key?ttl=1h", "value");
      call(address, "POST /v1/kv", "{\"ops\":[{\"op\":\"put\",\"key\":\"other\"}]}");
      call(address, "GET /v1/kv/key", "");
      call(address, "GET /v1/kv", "");
      call(address, "GET /v1/changes?from=oldest", "");
      call(address, "DELETE /v1/kv/key", "");
      call(address, "GET /metrics", "");
    }
  }

  private static void call(InetSocketAddress address, String request, String body)
      throws IOException {
    try (var socket = new Socket(address.getAddress(), address.getPort())) {
      var text =
          "%s HTTP/1.0\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s"
              .formatted(request, TOKEN, body.length(), body);
      socket.getOutputStream().write(text.getBytes(UTF_8));
      var answer = new String(socket.getInputStream().readAllBytes(), UTF_8);
      if (!answer.startsWith("HTTP/1.1 200")) {
        throw new IOException(request + " was answered with " + answer);
      }
    }
  }
}
