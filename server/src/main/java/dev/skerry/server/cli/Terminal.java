package dev.skerry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Prints JSON lines in which stored text cannot steer a terminal. */
final class Terminal {
  /** Beyond what JSON escapes anyway: DEL, the C1 controls, and marks that reorder or hide text. */
  private static final Pattern UNSAFE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  /** Unlike {@code System.out}, this reports a closed pipe. */
  private static final OutputStream OUT = new FileOutputStream(FileDescriptor.out);

  /** Nobody reads the output any more. */
  static final class Closed extends RuntimeException {}

  private Terminal() {}

  static ObjectNode line(String change) {
    return JsonMapper.shared().createObjectNode().put("change", change);
  }

  static void print(ObjectNode line) {
    try {
      OUT.write((harmless(line.toString()) + "\n").getBytes(UTF_8));
    } catch (IOException e) {
      throw new Closed();
    }
  }

  static void note(String text) {
    System.err.println("skerry: " + harmless(text));
  }

  /** In compact JSON these occur only inside strings, where the escape means the same. */
  static String harmless(String text) {
    return UNSAFE
        .matcher(text)
        .replaceAll(
            found ->
                found
                    .group()
                    .chars()
                    .mapToObj("\\\\u%04x"::formatted)
                    .collect(Collectors.joining()));
  }
}
