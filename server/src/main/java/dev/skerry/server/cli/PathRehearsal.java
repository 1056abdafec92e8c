package dev.skerry.server.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/** The path protocol's part in the {@link Rehearsal}. */
final class PathRehearsal {
  private static final Pattern SESSION = Pattern.compile("\"sessionId\":\"[^\"]+\"");
  private static final int KEYS = 30;
  private static final int TEXT_FRAME = 0x81;
  private static final int MASKED = 0x80;
  private static final int LONGER_LENGTH = 126;

  private PathRehearsal() {}

  static void play(Socket socket, String password) throws IOException {
    var out = new ByteArrayOutputStream();
    out.writeBytes(
        "GET / HTTP/1.1\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: a\r\n\r\n"
            .getBytes(UTF_8));
    frame(out, "\"operation\":\"login\",\"login\":\"admin\",\"password\":\"" + password + "\"");
    var session =
        SESSION
            .matcher(exchange(socket, out, "\"error\":null}"))
            .results()
            .findAny()
            .orElseThrow()
            .group();
    for (int count = 0; count < KEYS; count++) {
      var key = session + ",\"key\":\"k" + ThreadLocalRandom.current().nextInt(2000);
      frame(out, key + "-text\",\"operation\":\"set\",\"value\":\"" + "value ".repeat(40) + "\"");
      frame(out, key + ".stats.count\",\"operation\":\"add\"");
      frame(out, key + ".stats\",\"operation\":\"get\"");
      frame(
          out,
          session
              + ",\"key\":\"log.entries\",\"operation\":\"push\",\"element\":{\"b\":1,\"a\":true}");
    }
    frame(out, session + ",\"operation\":\"all\",\"table\":\"empty\"");
    exchange(socket, out, "\"data\":[],\"error\":null}");
  }

  private static void frame(ByteArrayOutputStream out, String members) {
    var text = ("{\"id\":\"1\"," + members + "}").getBytes(UTF_8);
    var frame = ByteBuffer.allocate(8 + text.length).put((byte) TEXT_FRAME);
    if (text.length < LONGER_LENGTH) {
      frame.put((byte) (MASKED | text.length));
    } else {
      frame.put((byte) (MASKED | LONGER_LENGTH)).putShort((short) text.length);
    }
    out.write(frame.putInt(0).put(text).array(), 0, frame.position());
  }

  private static String exchange(Socket socket, ByteArrayOutputStream out, String ending)
      throws IOException {
    out.writeTo(socket.getOutputStream());
    out.reset();
    var answers = "";
    var buffer = new byte[1 << 16];
    while (!answers.endsWith(ending)) {
      int count = socket.getInputStream().read(buffer);
      if (count < 0 || answers.contains("\"type\":\"error\"")) {
        throw new IOException("the server's answers were wrong: " + answers);
      }
      answers += new String(buffer, 0, count, ISO_8859_1);
    }
    return answers;
  }
}
