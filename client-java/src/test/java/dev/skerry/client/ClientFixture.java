package dev.skerry.client;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** Gives each test a client of a scope of its own. */
@Timeout(120)
abstract class ClientFixture {
  static final ServerProcess SERVER = ServerProcess.SHARED;
  static final Duration PATIENCE = Duration.ofSeconds(30);

  record Player(String team, long score) {}

  final Skerry.Builder settings = SERVER.freshScope();
  final Skerry skerry = settings.build();
  final Documents<Player> players = skerry.collection("players", Player.class);

  @AfterEach
  void closeClient() {
    skerry.close();
  }

  static Grant grantOf(String holder, String... resources) {
    return Grant.to(holder).permissions("subscribe", "publish", "presence").resources(resources);
  }

  static List<String> ids(List<? extends Document<?>> documents) {
    return documents.stream().map(Document::id).toList();
  }

  static SkerryException assertFails(String code, Runnable call) {
    var failure = SkerryException.from(assertThrows(RuntimeException.class, call::run));
    assertEquals(code, failure.code(), failure.getMessage());
    return failure;
  }

  static <T> T next(BlockingQueue<T> queue) throws InterruptedException {
    return requireNonNull(queue.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS), "nothing arrived");
  }

  static void awaitEquals(Object expected, Supplier<Object> probe) throws InterruptedException {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    var seen = probe.get();
    while (!expected.equals(seen) && System.nanoTime() - deadline < 0) {
      Thread.sleep(10);
      seen = probe.get();
    }
    assertEquals(expected, seen);
  }

  Job job(String id) {
    return skerry.jobs().get(id).run().orElseThrow();
  }
}
