package dev.skerry.client;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.DataInputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Uses the built jar as an application would: outside the checkout, with nothing else. */
@Timeout(300)
class PackagedJarIT {
  private static final int JAVA_17_CLASS_VERSION = 61;
  private static final Path JAR = Path.of(System.getProperty("client.jar"));

  private static final String PROGRAM =
      """
      import dev.skerry.client.*;
      import java.util.concurrent.CompletableFuture;

      public class Shop {
        record Order(int total) {}

        public static void main(String[] arguments) {
          try (var skerry = Skerry.at(arguments[0]).token(arguments[1]).build()) {
            var orders = skerry.collection("orders", Order.class);
            var seen = new CompletableFuture<Order>();
            skerry.realtime(Grant.to("shop").permissions("subscribe").resources("orders"))
                .watch("orders", Order.class, Query.all(),
                    update -> update.added().forEach(order -> seen.complete(order.value())));
            skerry.worker("orders").start(task -> orders.put("a", task.payload(Order.class)).run());
            skerry.jobs().enqueue(NewJob.of("orders", new Order(40))).run();
            System.out.print(seen.join());
          }
        }
      }
      """;

  @Test
  void theJarIsForJava17AndNeedsOnlyJackson() throws IOException {
    try (var jar = new ZipFile(JAR.toFile());
        var header =
            new DataInputStream(
                jar.getInputStream(jar.getEntry("dev/skerry/client/Skerry.class")))) {
      header.skipNBytes(6);
      assertEquals(JAVA_17_CLASS_VERSION, header.readUnsignedShort());
    }
    assertEquals(
        Set.of("jackson-annotations", "jackson-core", "jackson-databind"),
        dependencies().stream()
            .map(file -> file.getFileName().toString().replaceFirst("-\\d.*", ""))
            .collect(Collectors.toSet()));
  }

  @Test
  void aProgramCompilesAndRunsAgainstIt(@TempDir Path folder) throws Exception {
    var classPath = new ArrayList<>(List.of("."));
    for (var jar : Stream.concat(Stream.of(JAR), dependencies().stream()).toList()) {
      classPath.add(Files.copy(jar, folder.resolve(jar.getFileName())).toString());
    }
    Files.writeString(folder.resolve("Shop.java"), PROGRAM);
    var path = String.join(File.pathSeparator, classPath);
    var tools = oldestJdk().resolve("bin");
    run(folder, tools.resolve("javac").toString(), "--release", "17", "-cp", path, "Shop.java");
    assertEquals(
        "Order[total=40]",
        run(
            folder,
            tools.resolve("java").toString(),
            "-cp",
            path,
            "Shop",
            ServerProcess.SHARED.url(),
            ServerProcess.TOKEN));
  }

  private static List<Path> dependencies() throws IOException {
    try (var jars = Files.list(JAR.resolveSibling("lib"))) {
      return jars.toList();
    }
  }

  /** A JDK 17 that is installed beside the running one, or else the running one. */
  private static Path oldestJdk() throws IOException {
    var running = Path.of(System.getProperty("java.home"));
    for (var home : running.getParent().toFile().listFiles()) {
      var release = home.toPath().resolve("release");
      if (Files.isExecutable(release.resolveSibling("bin/javac"))
          && Files.isReadable(release)
          && Files.readString(release).contains("JAVA_VERSION=\"17")) {
        return home.toPath();
      }
    }
    return running;
  }

  private static String run(Path folder, String... command) throws Exception {
    var output = folder.resolve("output");
    var errors = folder.resolve("errors");
    var process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(output.toFile())
            .redirectError(errors.toFile())
            .start();
    try {
      assertEquals(0, process.waitFor(), Files.readString(errors));
      return Files.readString(output);
    } finally {
      process.destroyForcibly();
    }
  }
}
