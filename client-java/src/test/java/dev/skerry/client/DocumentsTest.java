package dev.skerry.client;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DocumentsTest extends ClientFixture {
  @Test
  void recordsAreStoredPatchedAndGuardedByRevision() {
    assertEquals(Optional.empty(), players.get("a").run());
    assertNotNull(
        players
            .put("a", new Player("red", 1))
            .expecting(0)
            .ttl(Duration.ofHours(1))
            .run()
            .expiresAtMs());
    assertFalse(
        assertFails("conflict", players.put("a", new Player("red", 2)).expecting(0)::run)
            .outcomeUnknown());
    assertEquals(
        new Documents.Patched(2, Arrays.asList(new BigDecimal(5), null)),
        players.patch("a", Patch.add("score", 4), Patch.set("team", "blue")).run());
    assertEquals(new Player("blue", 5), players.get("a").runAsync().join().orElseThrow().value());
    assertEquals(3, players.delete("a").expecting(2).run());
    assertThrows(IllegalArgumentException.class, () -> skerry.cache().set("k", 1).expecting(1));
  }

  @Test
  void numbersKeepTheirDigits() {
    record Account(BigDecimal balance, BigInteger serial) {}
    var account =
        new Account(
            new BigDecimal("0.12345678901234567890123400"),
            BigInteger.TEN.pow(30).add(BigInteger.ONE));
    var accounts = skerry.collection("accounts", Account.class);
    accounts.put("a", account).run();
    assertEquals(account, accounts.get("a").run().orElseThrow().value());
  }

  @Test
  void queriesPageCountAndAggregate() {
    IntStream.range(0, 1200)
        .mapToObj(n -> players.put("p" + n, new Player(n % 2 == 0 ? "red" : "blue", n)).runAsync())
        .toList()
        .forEach(CompletableFuture::join);
    var index = players.createIndex("by-score", "score").run();
    assertEquals(List.of(index), players.indexes().run());
    assertEquals(
        LongStream.range(0, 1200).boxed().toList(),
        players.stream(Query.all().ascending("score"))
            .map(found -> found.value().score())
            .toList());
    assertEquals(1100, players.stream(Query.all().limit(1100)).toList().size());
    var best = Query.all().equal("team", "red").descending("score").limit(2);
    assertEquals(
        List.of("p1194", "p1192"),
        ids(players.query(best.after(players.query(best).run().next())).run().items()));
    var low = Query.all().where("score", "<", 4);
    assertEquals(4, players.count(low).run());
    var groups =
        players
            .aggregate(
                low,
                List.of("team"),
                Documents.Measure.count("n"),
                new Documents.Measure("sum", "sum", "score"))
            .run();
    assertEquals(
        Set.of("blue 2 4", "red 2 2"),
        groups.stream()
            .map(
                group ->
                    group.key().get(0).asString()
                        + " "
                        + group.values().get("n")
                        + " "
                        + group.values().get("sum"))
            .collect(Collectors.toSet()));
    assertTrue(players.dropIndex("by-score").run());
  }

  @Test
  void aStreamShrinksPagesThatWouldBeTooLarge() {
    IntStream.range(0, 6)
        .forEach(n -> players.put("p" + n, new Player("x".repeat(900_000), n)).run());
    assertEquals(6, players.stream(Query.all()).toList().size());
  }

  @Test
  void aTransactionAppliesAllStepsOrNone() {
    players.put("a", new Player("red", 5)).run();
    var mail = skerry.jobs().enqueue(NewJob.of("mail", "paid"));
    var count = skerry.cache().increment("payments", 1);
    var payment =
        skerry.transaction(count, mail, players.patch("a", Patch.add("score", -3).atLeast(0)));
    assertEquals("paid", payment.run().of(mail).payload(String.class));
    assertFails("conflict", payment::run);
    assertEquals(2, count.run());
  }

  @Test
  void aTableTakesDottedKeys() {
    var table = skerry.table("game");
    table.set("ada.name", "Ada");
    assertEquals(new BigDecimal(3), table.add("ada.wallet.coins", 3));
    List.of("axe", "bow", "axe").forEach(item -> table.push("ada.items", item));
    table.pull("ada.items", "axe");
    table.delete("ada.name");
    assertEquals(
        Optional.of(Map.of("items", List.of("bow"), "wallet", Map.of("coins", 3))),
        table.get("ada", Object.class));
    table.add("visits", 2);
    assertEquals(new BigDecimal(7), table.add("visits", 5));
    table.push("log", "first");
    table.push("log", "second");
    assertEquals(Optional.of(List.of("first", "second")), table.get("log", Object.class));
    assertFails("wrong_type", () -> table.add("ada", 1));
    table.pull("nobody.items", "axe");
    table.delete("nobody.name");
    table.delete("visits");
    assertEquals(List.of("ada", "log"), ids(table.all().toList()));
  }
}
