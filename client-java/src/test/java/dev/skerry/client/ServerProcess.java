package dev.skerry.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.UUID;

/** The real server, started through the launcher once for all tests and ended with their JVM. */
final class ServerProcess {
  static final String TOKEN = "client-test-admin-token-0123456789";
  static final String SIGNING_KEY = "client-test-signing-key-0123456789";
  static final ServerProcess SHARED = new ServerProcess();

  private final Path data;
  private final String address;
  private volatile Process process;

  private ServerProcess() {
    try {
      data = Files.createTempDirectory("skerry-client-");
      address = "127.0.0.1:" + freePort();
      Runtime.getRuntime().addShutdownHook(new Thread(this::remove));
      start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static int freePort() throws IOException {
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }

  String url() {
    return "http://" + address;
  }

  Skerry.Builder homeScope() {
    return Skerry.at(url()).token(TOKEN);
  }

  Skerry.Builder freshScope() {
    return homeScope().scope("test", UUID.randomUUID().toString());
  }

  void start() throws IOException {
    var launcher =
        new ProcessBuilder(
            Path.of("../skerry").toAbsolutePath().toString(),
            "serve",
            "--data",
            data.toString(),
            "--listen",
            address);
    launcher
        .environment()
        .putAll(Map.of("SKERRY_ADMIN_TOKEN", TOKEN, "SUBSTRATE_SIGNING_KEY", SIGNING_KEY));
    var log = Path.of("target/server.log");
    process = launcher.redirectError(log.toFile()).start();
    // The greeting comes once the port is open.
    if (process.inputReader(UTF_8).readLine() == null) {
      throw new IOException("the server did not start: " + Files.readString(log));
    }
  }

  /** Sends SIGKILL. */
  void kill() {
    process.destroyForcibly().onExit().join();
  }

  void restart() throws IOException {
    kill();
    start();
  }

  private void remove() {
    kill();
    try (var files = Files.walk(data)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
