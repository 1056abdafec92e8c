package dev.skerry.client;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RestartTest extends ClientFixture {
  @Test
  void writesInFlightAtAKillAreAppliedOnceAndInOrder() throws Exception {
    var increment = skerry.cache().increment("n", 1);
    var answered = new Semaphore(0);
    var window = new Semaphore(1000);
    var stopped = new AtomicBoolean();
    var sums = new ArrayList<CompletableFuture<Long>>();
    Runnable write =
        () -> {
          while (!stopped.get()) {
            window.acquireUninterruptibly();
            sums.add(
                increment
                    .runAsync()
                    .whenComplete(
                        (sum, failure) -> {
                          window.release();
                          answered.release();
                        }));
          }
        };
    var writing = CompletableFuture.runAsync(write, Threads.POOL);
    for (int round = 0; round < 3; round++) {
      answered.drainPermits();
      answered.acquire(2000);
      SERVER.restart();
    }
    stopped.set(true);
    writing.join();
    assertEquals(
        LongStream.rangeClosed(1, sums.size()).boxed().toList(),
        sums.stream().map(CompletableFuture::join).toList());
    assertEquals(sums.size() + 1, increment.run());
  }

  @Test
  void liveQueriesChannelsPresenceWorkersAndTheFeedResume() throws Exception {
    players.put("before", new Player("red", 1)).run();
    var realtime = skerry.realtime(grantOf("ada", "players", "room"));
    var updates = new LinkedBlockingQueue<LiveQuery.Update<Player>>();
    realtime.watch("players", Player.class, Query.all(), updates::add);
    next(updates);
    var heard = new LinkedBlockingQueue<String>();
    var room =
        realtime.join(
            "room",
            new Channel.Listener() {
              @Override
              public void onMessage(Message message) {
                heard.add(message.payload(String.class));
              }

              @Override
              public void onGap(long dropped) {
                heard.add("gap");
              }
            });
    realtime.setPresence("room", "here").join();
    skerry.jobs().enqueue(NewJob.of("work", null).id("during")).run();
    var restarted = new CountDownLatch(1);
    skerry.worker("work").concurrency(2).start(task -> restarted.await());
    awaitEquals("leased", () -> job("during").status());
    try (var home = SERVER.homeScope().build()) {
      var feed = home.keys().feed(Feed.HEAD);
      var change =
          CompletableFuture.supplyAsync(
              () -> feed.stream().findFirst().orElseThrow(), Threads.POOL);

      SERVER.restart();
      restarted.countDown();

      home.keys().put("after", "restart").run();
      assertEquals(Bytes.of("after"), change.join().key());
    }
    skerry
        .transaction(
            players.delete("before"),
            players.put("after", new Player("red", 2)),
            skerry.jobs().enqueue(NewJob.of("work", null).id("after")))
        .run();
    var update = next(updates);
    assertEquals(
        List.of(List.of("before"), List.of("after")),
        List.of(update.removed(), ids(update.added())));
    assertEquals("gap", next(heard));
    realtime.publish("room", "again").join();
    assertEquals("again", next(heard));
    awaitEquals(1, () -> room.members("room").size());
    awaitEquals("completed", () -> job("after").status());
    awaitEquals("completed 1", () -> job("during").status() + " " + job("during").attempt());
  }
}
