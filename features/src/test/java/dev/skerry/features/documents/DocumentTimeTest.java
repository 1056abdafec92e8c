package dev.skerry.features.documents;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.testing.TestEngine;
import dev.skerry.features.ActionsFixture;
import dev.skerry.features.commands.Step;
import dev.skerry.features.json.FieldPath;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What depends on the clock, or on work that goes on between commands. */
class DocumentTimeTest extends ActionsFixture {
  private JsonText put(String id, String more) {
    return call("document.put", "{'collection':'c','id':'" + id + "'," + more + "}");
  }

  @Test
  void aWriteTreatsAnExpiredDocumentAsAbsentBeforeAnySweep() {
    call("index.create", "{'collection':'c','name':'u','fields':['u'],'unique':true}");
    var rival = prepare("document.put", "{'collection':'c','id':'b','value':{'u':1}}");
    var add =
        prepare("document.patch", "{'collection':'c','id':'a','ops':[{'op':'add','path':'n'}]}");
    var alreadyExpired =
        new Documents.Edit(
            new Documents.Address(Bytes.utf8("c"), Bytes.utf8("a")),
            Documents.Style.PUT,
            List.of(FieldPath.ROOT),
            -1L,
            null);
    engine.change(
        txn -> {
          Documents.edit(
              txn,
              alreadyExpired,
              draft -> {
                draft.set(FieldPath.ROOT, json("{'n':5,'u':1}"));
                return true;
              });
          rival.runIn(txn);
          add.runIn(txn);
        });
    assertEquals(
        json("{'n':1}"), field(call("document.get", "{'collection':'c','id':'a'}"), "value"));
  }

  @Test
  void noRevisionIsGivenOutTwiceAfterAGraveIsFoldedOrACollectionCleared() {
    put("a", "'value':{},'ttl_ms':10");
    engine.advance(Duration.ofMillis(10));
    assertEquals(1, rowsIn(Graves.SPACE));
    engine.advance(Duration.ofDays(7));
    assertEquals(0, rowsIn(Graves.SPACE));
    assertEquals(json("3"), field(put("a", "'value':{}"), "revision"));
    call("collection.clear", "{'collection':'c'}");
    assertEquals(json("4"), field(put("a", "'value':{}"), "revision"));
  }

  @Test
  void eventsLastForTheirRetentionAndNoLonger() {
    call("scope.configure", "{'event_retention_ms':60000}");
    put("a", "'value':{}");
    engine.advance(Duration.ofMillis(59_999));
    assertEquals(json("1"), field(call("event.read", "{}"), "oldest"));
    engine.advance(Duration.ofMillis(1));
    assertEquals(Failure.Code.HISTORY_UNAVAILABLE, TestEngine.codeOf(attempt("event.read", "{}")));
  }

  @Test
  void aBuildGoesOnAfterARestartAndALateDuplicateLeavesNoIndex() {
    IntStream.range(1000, 2000)
        .forEach(number -> put("d" + number, "'value':{'u':" + Math.min(number, 1998) + "}"));
    var build =
        (Step.LongWrite)
            prepare("index.create", "{'collection':'c','name':'u','fields':['u'],'unique':true}");
    engine.change(txn -> build.start().accept(txn, Bytes.EMPTY));
    assertEquals(Optional.empty(), engine.run(build.outcome()::apply));
    engine.restart();
    IntStream.range(0, 20).forEach(_ -> engine.advance(Duration.ofMillis(1)));
    assertEquals(Failure.Code.CONFLICT, TestEngine.codeOf(engine.submit(build.outcome()::apply)));
    assertEquals(0, rowsIn(Index.ENTRIES));
  }
}
