package dev.skerry.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.skerry.engine.testing.Eventually;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/**
 * A webhook on loopback. It answers {@code /ok} itself, and leaves any other target to the test.
 */
final class MockReceiver implements AutoCloseable {
  static final String OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

  record Delivery(String target, Map<String, String> headers, Socket connection) {
    void reply(String text) throws IOException {
      connection.getOutputStream().write(text.getBytes(ISO_8859_1));
    }
  }

  final List<Delivery> deliveries = new CopyOnWriteArrayList<>();
  final List<Socket> connections = new CopyOnWriteArrayList<>();
  private final ServerSocket listener;

  MockReceiver() {
    try {
      listener = new ServerSocket(0, 256, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Thread.startVirtualThread(this::accept);
  }

  String url(String target) {
    return "http://receiver.test:" + listener.getLocalPort() + target;
  }

  Delivery await(int index) {
    Eventually.holds("delivery " + index, () -> deliveries.size() > index);
    return deliveries.get(index);
  }

  private void accept() {
    try {
      while (true) {
        var connection = listener.accept();
        connections.add(connection);
        Thread.startVirtualThread(() -> serve(connection));
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private void serve(Socket connection) {
    try (connection) {
      var in = new BufferedReader(new InputStreamReader(connection.getInputStream(), ISO_8859_1));
      for (var start = in.readLine(); start != null; start = in.readLine()) {
        var headers =
            in.lines()
                .takeWhile(line -> !line.isEmpty())
                .map(line -> line.split(": ", 2))
                .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));
        var _ = in.skip(Long.parseLong(headers.get("Content-Length")));
        var delivery = new Delivery(start.split(" ", 3)[1], headers, connection);
        deliveries.add(delivery);
        if (delivery.target.equals("/ok")) {
          delivery.reply(OK);
        }
      }
    } catch (IOException | UncheckedIOException brokenOff) {
      // Tests see this as a closed connection.
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (var connection : connections) {
      connection.close();
    }
  }
}
