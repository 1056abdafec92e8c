package dev.skerry.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.URI;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class RealtimeTest extends ClientFixture {
  private final Realtime realtime = skerry.realtime(grantOf("ada", "players", "room"));
  private final BlockingQueue<LiveQuery.Update<Player>> updates = new LinkedBlockingQueue<>();
  private final BlockingQueue<Message> heard = new LinkedBlockingQueue<>();

  @Test
  void aLiveQueryReportsEachDifference() throws Exception {
    players.put("b", new Player("red", 1)).run();
    var live =
        realtime.watch("players", Player.class, Query.all().equal("team", "red"), updates::add);
    assertEquals(List.of("b"), ids(live.documents()));
    assertEquals(List.of("b"), ids(next(updates).added()));
    skerry
        .transaction(
            players.put("a", new Player("red", 2)), players.patch("b", Patch.add("score", 1)))
        .run();
    var update = next(updates);
    assertEquals(
        List.of(List.of("a", "b"), List.of("a"), List.of("b")),
        List.of(ids(update.documents()), ids(update.added()), ids(update.updated())));
    players.patch("a", Patch.set("team", "blue")).run();
    assertEquals(List.of("a"), next(updates).removed());
  }

  @Test
  void aTopNStaysInOrderWhileAnotherListenerBlocks() throws Exception {
    var release = new CompletableFuture<Void>();
    var slow = realtime.watch("players", Player.class, Query.all(), update -> release.join());
    var best = Query.all().descending("score").limit(3);
    var top = realtime.watch("players", Player.class, best, update -> {});
    for (int step = 0; step < 60; step++) {
      players.put("p" + step * 3 % 7, new Player("red", step * 37 % 23)).run();
      awaitEquals(players.query(best).run().items(), top::documents);
    }
    release.complete(null);
    awaitEquals(players.query(Query.all()).run().items(), slow::documents);
  }

  @Test
  void refusalsReachTheCallThatCausedThem() {
    assertFails(
        "forbidden", () -> realtime.watch("secrets", Player.class, Query.all(), update -> {}));
    assertFails("forbidden", () -> realtime.join("secrets", heard::add));
    var refused = realtime.publish("secrets", 1);
    realtime.publish("room", 2).join();
    assertFails("forbidden", refused::join);
    assertFails("unauthorized", () -> settings.realtime(() -> new Token("forged", Long.MAX_VALUE)));
  }

  @Test
  void closingASubscriptionFreesItsPlace() {
    for (int count = 0; count < 101; count++) {
      realtime.join("room", heard::add).close();
    }
  }

  @Test
  void channelsCarryMessagesRequestsAndPresence() throws Exception {
    var room = realtime.join("room", heard::add);
    try (var other = skerry.realtime(grantOf("ben", "room"))) {
      other.join(
          "room",
          message -> {
            if (message.isRequest()) {
              message.reply(message.payload(Integer.class) * 2).join();
            }
          });
      assertEquals(42, room.request("room", 21, Integer.class, PATIENCE).join());
      other.publish("room", "hello").join();
      var message = next(heard);
      assertEquals("ben hello", message.sender() + " " + message.payload(String.class));
      other.setPresence("room", "typing").join();
      awaitEquals(
          List.of("ben typing"),
          () ->
              room.members("room").stream()
                  .map(member -> member.subject() + " " + member.state().asString())
                  .toList());
    }
    awaitEquals(List.of(), () -> room.members("room"));
    assertFails("timeout", room.request("room", 0, Integer.class, Duration.ofMillis(50))::join);
  }

  @Test
  void aRequestThatFailsAfterItWasSentMayHaveBeenActedOn() throws Exception {
    var room = realtime.join("room", message -> {});
    realtime.join("room", heard::add);
    var unreadable = room.request("room", 0, Integer.class, PATIENCE);
    next(heard).reply("words").join();
    assertTrue(assertFails("unreadable_result", unreadable::join).outcomeUnknown());
    var unanswered = room.request("room", 0, Integer.class, Duration.ofMillis(50));
    assertTrue(assertFails("timeout", unanswered::join).outcomeUnknown());
    var cutOff = room.request("room", 0, Integer.class, PATIENCE);
    realtime.close();
    assertTrue(assertFails("closed", cutOff::join).outcomeUnknown());
  }

  @Test
  void presenceThatIsUnconfirmedAtARefreshIsKept() throws Exception {
    var room = realtime.join("room", message -> {});
    var endpoint = new Endpoint(URI.create(SERVER.url()), HttpClient.newHttpClient(), PATIENCE);
    var socket =
        new RealtimeSocket(endpoint, () -> skerry.tokens().capability(grantOf("ben", "room")));
    Threads.onLoop(socket::open);
    socket.firstOpened.join();
    socket.tell(Json.object("type", "presence", "topic", "room", "state", "old")).join();
    var set = new CompletableFuture<CompletableFuture<Void>>();
    Threads.onLoop(
        () -> {
          set.complete(
              socket.tell(Json.object("type", "presence", "topic", "room", "state", "new")));
          Threads.onLoop(socket::opened); // Restores as a refresh does, ahead of the pong.
        });
    set.join().join();
    socket.tell(Json.object("type", "publish", "topic", "room")).join();
    realtime.publish("room", null).join();
    awaitEquals("new", () -> room.members("room").get(0).state().asString());
    Threads.onLoop(() -> socket.close(SkerryException.closed()));
  }

  @Test
  void aRefreshRestoresEverythingOnTheSameSocket() throws Exception {
    var minted = new AtomicInteger();
    Supplier<Token> capabilities =
        () -> {
          var token =
              skerry
                  .tokens()
                  .capability(
                      grantOf(
                          "holder-" + Math.min(2, minted.incrementAndGet()), "players", "room"));
          // An early date brings the first refresh forward, with no risk of a real expiry.
          return minted.get() == 1
              ? new Token(token.token(), System.currentTimeMillis() + 1500)
              : token;
        };
    var room = realtime.join("room", message -> {});
    try (var renewing = settings.realtime(capabilities)) {
      renewing.watch("players", Player.class, Query.all(), updates::add);
      renewing.join("room", heard::add);
      renewing.setPresence("room", null).join();
      awaitEquals(1, () -> room.members("room").size());
      var sessions =
          room.members("room").stream().map(member -> member.sessionId() + " holder-2").toList();
      awaitEquals(
          sessions,
          () ->
              room.members("room").stream()
                  .map(member -> member.sessionId() + " " + member.subject())
                  .toList());
      realtime.publish("room", 1).join();
      assertEquals(1, next(heard).payload(Integer.class));
      players.put("a", new Player("red", 1)).run();
      assertEquals(List.of(), next(updates).documents());
      assertEquals(List.of("a"), ids(next(updates).added()));
    }
  }

  @Test
  void revocationEndsTheSubscriptions() {
    var live = realtime.watch("players", Player.class, Query.all(), updates::add);
    skerry.tokens().revoke("ada").run();
    assertFails("unauthorized", live.ended()::join);
  }
}
