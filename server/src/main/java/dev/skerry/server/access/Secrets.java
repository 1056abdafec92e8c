package dev.skerry.server.access;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.security.SecureRandom;
import java.util.HexFormat;

/** Secrets that the server makes for itself. */
public final class Secrets {
  private Secrets() {}

  /** Reads the file, after making it with a random secret if it does not exist. */
  public static String keptIn(Path file) throws IOException {
    if (Files.notExists(file)) {
      var random = new byte[32];
      new SecureRandom().nextBytes(random);
      // A temporary file is readable by its owner alone, and the move leaves no half-written
      // secret.
      var draft = Files.createTempFile(file.toAbsolutePath().getParent(), "secret", null);
      Files.writeString(draft, HexFormat.of().formatHex(random) + "\n", StandardOpenOption.SYNC);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }
    return Files.readString(file).strip();
  }
}
