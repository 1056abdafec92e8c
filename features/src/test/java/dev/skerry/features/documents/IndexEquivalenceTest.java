package dev.skerry.features.documents;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.testing.Eventually;
import dev.skerry.features.ActionsFixture;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two collections get the same random writes, and only one has indexes. */
class IndexEquivalenceTest extends ActionsFixture {
  private static final List<String> FIELDS = List.of("a", "b", "n.c");
  private static final List<String> VALUES =
      List.of(
          "null",
          "true",
          "false",
          "-1",
          "0",
          "7",
          "7.0",
          "0.7e1",
          "1e30",
          "''",
          "'7'",
          "'a'",
          "'ab'",
          "'a\\u0000'",
          "[7]",
          "[7.0]",
          "{'c':7}");

  private Random random;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3})
  void aQueryGivesTheSameAnswerWithAndWithoutAnIndex(int seed) {
    random = new Random(seed);
    int indexed = 0;
    int hits = 0;
    for (int step = 0; step < 1500; step++) {
      write();
      if (step == 700) {
        for (var fields : List.of("'a'", "'a','b'", "'b','n.c','a'", "'n.c'")) {
          startBuild(
              "{'collection':'indexed','name':'i%d','fields':[%s]}"
                  .formatted(fields.length(), fields));
        }
      }
      if (step > 700 && step % 20 == 0) {
        engine.advance(Duration.ofMillis(random.nextInt(300)));
      }
      if (step > 700) {
        var query = randomQuery();
        var expected = pages("plain", query);
        assertEquals(expected, pages("indexed", query), query);
        hits += expected.size() - 1;
        indexed +=
            field(call("document.explain", "{'collection':'indexed'" + query + "}"), "index")
                    .is(JsonText.Type.STRING)
                ? 1
                : 0;
      }
    }
    assertTrue(
        indexed > 300 && hits > 100,
        indexed + " queries used an index, and " + hits + " pages followed another");

    call("collection.clear", "{'collection':'indexed'}");
    Eventually.holds(
        "the old rows are gone",
        () -> {
          engine.advance(Duration.ofMillis(1));
          return rowsIn(Index.ENTRIES) == 0;
        });
  }

  /** Leaves the build to the timers, so that writes and queries come between its steps. */
  private void startBuild(String definition) {
    var build = (Step.LongWrite) prepare("index.create", definition);
    engine.change(txn -> build.start().accept(txn, Bytes.EMPTY));
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private void write() {
    var target = "'id':'d" + random.nextInt(600) + "'";
    var ttl = random.nextInt(10) == 0 ? ",'ttl_ms':" + random.nextInt(1, 2000) : "";
    int kind = random.nextInt(10);
    var action = kind == 0 ? "delete" : kind < 6 ? "put" : "patch";
    var op = random.nextInt(3) == 0 ? "'op':'delete'" : "'op':'set','value':" + any(VALUES);
    var rest =
        switch (action) {
          case "delete" -> "";
          case "put" ->
              ",'value':{'a':%s,'b':%s,'n':{'c':%s}}"
                      .formatted(any(VALUES), any(VALUES), any(VALUES))
                  + ttl;
          default ->
              ",'ops':[{%s,'path':'%s'}]".formatted(op, any(List.of("a", "b", "n", "n.c", "other")))
                  + ttl;
        };
    var outcomes =
        Stream.of("plain", "indexed")
            .map(
                collection ->
                    attempt(
                            "document." + action,
                            "{'collection':'" + collection + "'," + target + rest + "}")
                        .handle(
                            (result, failure) ->
                                failure == null ? result : Failure.from(failure).code())
                        .join())
            .toList();
    assertEquals(outcomes.getFirst(), outcomes.getLast());
    assertNotEquals(Failure.Code.INTERNAL, outcomes.getFirst());
  }

  private String randomQuery() {
    var conditions =
        Stream.generate(this::randomCondition)
            .limit(random.nextInt(3))
            .collect(Collectors.joining(","));
    var sort =
        random.nextBoolean()
            ? ""
            : ",'sort':{'field':'%s','direction':'%s'}"
                .formatted(any(FIELDS), any(List.of("asc", "desc")));
    return ",'where':[%s],'limit':%d,'offset':%d,'count':%b%s"
        .formatted(
            conditions, random.nextInt(1, 20), random.nextInt(3), random.nextBoolean(), sort);
  }

  private String randomCondition() {
    var op =
        any(
            List.of(
                "==",
                "==",
                "==",
                "!=",
                "<",
                "<=",
                ">",
                ">=",
                "in",
                "contains",
                "prefix",
                "exists"));
    var value =
        switch (op) {
          case "in" -> "[" + any(VALUES) + "," + any(VALUES) + "]";
          case "prefix" -> any(List.of("''", "'a'"));
          case "exists" -> any(List.of("true", "false"));
          default -> any(VALUES);
        };
    return "{'field':'%s','op':'%s','value':%s}".formatted(any(FIELDS), op, value);
  }

  private List<JsonText> pages(String collection, String query) {
    var pages = new ArrayList<JsonText>();
    for (var after = ""; after != null && pages.size() < 3; ) {
      pages.add(call("document.query", "{'collection':'" + collection + "'" + query + after + "}"));
      var next = field(pages.getLast(), "next");
      after = next == null ? null : ",'after':" + next;
    }
    return pages;
  }
}
