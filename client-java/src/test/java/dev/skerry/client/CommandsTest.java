package dev.skerry.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CommandsTest extends ClientFixture {
  private final Cache cache = skerry.cache();

  @Test
  void keysOfAnyBytesAreScannedAndFed() {
    try (var home = SERVER.homeScope().build()) {
      var keys = home.keys();
      var feed = keys.feed(Feed.HEAD);
      var written =
          IntStream.range(0, 5).mapToObj(n -> Bytes.of(new byte[] {-1, 0, (byte) n})).toList();
      written.forEach(key -> keys.put(key, key).ttl(Duration.ofHours(1)).run());
      var entry = keys.get(written.get(0)).run().orElseThrow();
      assertEquals(written.get(0), entry.value());
      assertNotNull(entry.expiresAt());
      assertEquals(
          written,
          keys.stream(Keys.Scan.prefix(Bytes.of(new byte[] {-1})).pageSize(2))
              .map(Keys.Item::value)
              .toList());
      assertEquals(written, feed.stream().limit(5).map(Feed.Change::key).toList());
      assertTrue(keys.delete(written.get(0)).expecting(entry.version()).run());
      assertTrue(keys.feed(feed.cursor()).poll(PATIENCE).orElseThrow().deleted());
      assertEquals(Optional.empty(), keys.get(written.get(0)).run());
    }
  }

  @Test
  void theCacheHoldsEveryKind() {
    assertTrue(cache.setIfAbsent("value", new Player("red", 1)).ttl(Duration.ofHours(1)).run());
    assertFalse(cache.setIfAbsent("value", 2).run());
    assertEquals(Optional.of(new Player("red", 1)), cache.get("value", Player.class).run());
    assertEquals(1, cache.hset("hash", "size", 7).run());
    assertEquals(Optional.of(7), cache.hget("hash", "size", Integer.class).run());
    assertEquals(1, cache.sadd("set", "a").run());
    assertEquals(List.of("a"), cache.members("set", String.class).run());
    skerry
        .transaction(
            cache.rpush("list", "b"),
            cache.lpush("list", "a"),
            cache.zadd("board", "a", 1),
            cache.zincrement("board", "b", 2.5))
        .run();
    assertEquals(Optional.of("b"), cache.rpop("list", String.class).run());
    assertEquals(List.of("a"), cache.range("list", 0, 10, String.class).run());
    assertEquals(List.of(new Cache.Scored("b", 2.5)), cache.zrevrange("board", 1).run());
    assertEquals(Optional.of(new Cache.Rank(1, 1)), cache.zrevrank("board", "a").run());
    var lease = cache.acquire("lock", "a", PATIENCE).run().orElseThrow();
    assertEquals(Optional.empty(), cache.acquire("lock", "b", PATIENCE).run());
    assertTrue(cache.release(cache.renew(lease, PATIENCE).run()).run());
    assertEquals(2, cache.rateLimit("api", 3, PATIENCE).run().remaining());
  }

  @Test
  void messagesAreRoutedAndSchedulesKept() {
    var binding = skerry.routes().bind("mail", "orders.#", "mail").run();
    assertEquals(List.of(binding), skerry.routes().list().run());
    var made = skerry.routes().publish("m1", "orders.paid", 17).run();
    assertEquals(made, skerry.jobs().stream("mail", "ready").map(Job::id).toList());
    assertEquals(1, skerry.jobs().stats("mail").run().orElseThrow().counts().get("ready"));
    var schedules = skerry.schedules();
    schedules.put("digest", "0 7 29 2 *", "Europe/Oslo", NewJob.of("mail", null)).run();
    assertTrue(schedules.pause("digest").run().paused());
    assertEquals("Europe/Oslo", schedules.list().run().get(0).timezone());
    schedules.delete("digest").run();
    assertEquals(Optional.empty(), schedules.get("digest").run());
  }

  @Test
  void whatTheServerCouldNotReadIsRefusedBeforeItIsSent() {
    Object deep = List.of();
    for (int depth = 1; depth < 125; depth++) {
      deep = List.of(deep);
    }
    assertTrue(cache.set("k", deep).run());
    assertFails("request_too_large", cache.set("k", "é".repeat(1 << 19))::run);
    for (var value : List.of(List.of(deep), "\ud800", Double.NaN, BigInteger.TEN.pow(1001))) {
      assertFalse(
          assertFails("invalid_argument", () -> cache.set("k", value).runAsync().join())
              .outcomeUnknown());
    }
  }

  @Test
  void callbacksMayWaitForOtherCommands() {
    var increment = cache.increment("n", 1);
    IntStream.range(0, 50)
        .mapToObj(
            n ->
                increment
                    .runAsync()
                    .thenApply(first -> increment.runAsync().join())
                    .thenApply(second -> increment.run()))
        .toList()
        .forEach(CompletableFuture::join);
    assertEquals(151, increment.run());
  }

  @Test
  void aGivenRequestIdMakesAWriteHappenOnce() {
    var increment = skerry.call("cache.increment", Map.of("key", "n")).requestId("once");
    increment.run();
    assertEquals(1, increment.run().asLong());
  }

  @Test
  void closingFinishesWhatWasSentAndRefusesTheRest() {
    var last =
        IntStream.range(0, 100).mapToObj(n -> cache.increment("n", 1).runAsync()).toList().get(99);
    skerry.close();
    assertEquals(100, last.join());
    assertFails("closed", cache.increment("n", 1)::run);
  }

  @Test
  void serviceTokensAreReplacedUntilRevoked() throws Exception {
    var grant =
        Grant.to("billing")
            .permissions("read", "write")
            .resources("cache:n")
            .lasting(Duration.ofSeconds(2));
    var minted = new AtomicInteger();
    settings.token(
        () -> {
          minted.incrementAndGet();
          return skerry.tokens().service(grant).token();
        });
    try (var service = settings.build()) {
      var increment = service.cache().increment("n", 1);
      for (long count = 1; minted.get() < 2; count++) {
        assertEquals(count, increment.run());
      }
      assertFails("forbidden", service.cache().increment("other", 1)::run);
      skerry.tokens().revoke("billing").run();
      assertFails("unauthorized", increment::run);
    }
  }

  @Test
  void aServerThatWasNeverReachedChangedNothing() throws IOException {
    try (var lost =
        Skerry.at("http://127.0.0.1:" + ServerProcess.freePort())
            .token("t")
            .retryFor(Duration.ofMillis(100))
            .build()) {
      assertFalse(assertFails("unavailable", lost.cache().increment("n", 1)::run).outcomeUnknown());
    }
  }

  @Test
  void onlyAFreshAndUntouchedDeliveryIsVerified() throws Exception {
    record Delivery(String id, String timestamp, String signature, Bytes body) {
      boolean holdsAfter(long millis) {
        return Webhooks.verifyJobSignature(
            ServerProcess.SIGNING_KEY,
            id,
            timestamp,
            signature,
            body.toArray(),
            Instant.ofEpochMilli(Long.parseLong(timestamp) + millis));
      }
    }
    var deliveries = new LinkedBlockingQueue<Delivery>();
    var receiver = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    receiver.createContext(
        "/",
        exchange -> {
          Function<String, String> header =
              name -> exchange.getRequestHeaders().getFirst("Substrate-" + name);
          deliveries.add(
              new Delivery(
                  header.apply("Job-Id"),
                  header.apply("Timestamp"),
                  header.apply("Signature"),
                  Bytes.of(exchange.getRequestBody().readAllBytes())));
          exchange.sendResponseHeaders(204, -1);
        });
    receiver.start();
    try {
      skerry
          .jobs()
          .enqueue(
              NewJob.of("hooks", "å")
                  .deliverTo(URI.create("http://127.0.0.1:" + receiver.getAddress().getPort())))
          .run();
      var sent = next(deliveries);
      assertEquals(
          List.of(false, true, true, false),
          Stream.of(-30_001L, -30_000L, 300_000L, 300_001L).map(sent::holdsAfter).toList());
      assertFalse(
          new Delivery("other", sent.timestamp(), sent.signature(), sent.body()).holdsAfter(0));
      assertFalse(
          new Delivery(sent.id(), sent.timestamp(), sent.signature(), Bytes.of("")).holdsAfter(0));
      assertFalse(
          Webhooks.verifyJobSignature(
              ServerProcess.SIGNING_KEY,
              sent.id(),
              "soon",
              sent.signature(),
              sent.body().toArray()));
    } finally {
      receiver.stop(0);
    }
  }
}
