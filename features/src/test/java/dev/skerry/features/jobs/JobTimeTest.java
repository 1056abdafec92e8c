package dev.skerry.features.jobs;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What depends on the clock, on a restart, or on more jobs than a quick client can make. */
class JobTimeTest extends JobsFixture {
  private static final long MINUTE = 60_000;

  private JsonText enqueue(String id, String fields) {
    return call("job.enqueue", "{'id':'%s','queue':'q'%s}".formatted(id, fields));
  }

  private void enqueueMany(String prefix, int count, IntFunction<String> fields) {
    engine.change(
        txn -> {
          for (int at = 0; at < count; at++) {
            var payload = "{'id':'%s%d','queue':'q'%s}".formatted(prefix, at, fields.apply(at));
            prepare("job.enqueue", payload).runIn(txn);
          }
        });
  }

  private List<JsonText> claim(int limit) {
    var answer = call("job.claim_batch", "{'queue':'q','worker':'w','limit':" + limit + "}");
    return list(answer, "claims").stream().map(claim -> member(claim, "job")).toList();
  }

  private JsonText claimOnly(String id) {
    var claimed = claim(10);
    assertEquals(List.of(id), idsOf(claimed));
    return claimed.getFirst();
  }

  private static List<String> idsOf(List<JsonText> jobs) {
    return jobs.stream().map(job -> text(job, "id")).toList();
  }

  private static String held(JsonText job, String fields) {
    return "{'id':'%s','receipt':'%s'%s}".formatted(text(job, "id"), text(job, "receipt"), fields);
  }

  private void finishAll() {
    for (var jobs = claim(1000); !jobs.isEmpty(); jobs = claim(1000)) {
      var acks = jobs.stream().map(job -> prepare("job.ack", held(job, ""))).toList();
      engine.change(txn -> acks.forEach(ack -> ack.runIn(txn)));
    }
  }

  private JsonText on(String action, String id) {
    return call(action, "{'id':'" + id + "'}");
  }

  private String statusOf(String id) {
    return text(on("job.get", id), "status");
  }

  private List<String> retained() {
    return idsOf(list(call("job.list", "{}"), "jobs"));
  }

  private long count(String status) {
    var stats = list(call("queue.stats", "{'queue':'q'}"), "queues").getFirst();
    return number(member(stats, "counts"), status);
  }

  private void retainFor(long millis) {
    call("scope.configure", "{'terminal_job_retention_ms':" + millis + "}");
  }

  @Test
  void finishedJobsGoAtTheirTimeAndFreeTheirIdsButDeadLettersStay() {
    retainFor(MINUTE);
    enqueue("dead", "");
    call("job.nack", held(claimOnly("dead"), ",'retryable':false"));
    enqueue("done", "");
    var done = claimOnly("done");
    enqueue("cancelled", "");
    enqueue("expired", ",'expires_at_ms':" + (now() + 5000));
    enqueue("waiting", "");
    advance(5000);
    call("job.ack", held(done, ""));
    on("job.cancel", "cancelled");
    engine.restart();
    advance(MINUTE - 1);
    assertEquals(List.of("dead", "done", "cancelled", "expired", "waiting"), retained());
    advance(1000);
    assertEquals(List.of("dead", "waiting"), retained());

    assertEquals(6, number(enqueue("done", ",'priority':1"), "sequence"));
    assertEquals(List.of("done"), idsOf(claim(1)));
    assertRefused(Failure.Code.CONFLICT, "job.ack", held(done, ""));
  }

  @Test
  void aChangedRetentionAppliesToJobsThatHaveFinishedAlready() {
    retainFor(MINUTE);
    enqueue("old", "");
    on("job.cancel", "old");
    retainFor(10 * MINUTE);
    advance(5 * MINUTE);
    enqueue("new", "");
    on("job.cancel", "new");
    assertEquals(List.of("old", "new"), retained());
    retainFor(2 * MINUTE);
    advance(1000);
    assertEquals(List.of("new"), retained());
    advance(2 * MINUTE);
    assertEquals(List.of(), retained());
  }

  @Test
  void largeErrorsDoNotAddToTheWorkOfComingDue() {
    var error = "x".repeat(900_000);
    for (int at = 0; at < 300; at++) {
      call("job.enqueue", "{'id':'j" + at + "','queue':'q'}");
      var receipt = text(call("job.claim", "{'queue':'q','worker':'w'}"), "receipt");
      call(
          "job.nack",
          "{'id':'j%d','receipt':'%s','delay_ms':1000,'quiet':true,'error':'%s'}"
              .formatted(at, receipt, error));
    }
    advance(1000);
    assertEquals("j0", text(member(call("job.claim", "{'queue':'q','worker':'w'}"), "job"), "id"));
  }

  @Test
  void removalLeavesNoRowAndNoCharge() {
    retainFor(MINUTE);
    call("event.trim", "{'through':0}");
    long empty = engine.read(Rows::logicalBytes);
    enqueueMany(
        "j",
        100,
        at -> ",'ordering_key':'k%d','payload':'%s'".formatted(at % 2, "x".repeat(at * 30)));
    call("job.nack", held(claim(1).getFirst(), ",'delay_ms':0,'error':'no','result':[1,2,3]"));
    call("job.ack", held(claim(1).getFirst(), ",'result':4"));
    finishAll();
    assertTrue(engine.read(Rows::logicalBytes) > empty + 100_000);
    advance(MINUTE + 1000);
    call("event.trim", "{'through':1000000}");
    advance(1000);
    for (var space :
        List.of(Job.SPACE, Job.SEQUENCES, Job.INPUTS, Line.FRONTS, Line.REST, JobQueue.TURNS)) {
      assertEquals(0, rowsIn(space), "rows in space " + space.id());
    }
    assertEquals(empty, engine.read(Rows::logicalBytes));
  }

  @Test
  void removalKeepsPaceWithThousandsOfJobsASecond() {
    retainFor(MINUTE);
    for (int second = 0; second < 3; second++) {
      enqueueMany(second + "-", 2000, _ -> "");
      finishAll();
      advance(1000);
    }
    advance(MINUTE - 4000);
    for (long left = 6000; left >= 0; left -= 2000) {
      assertEquals(left, count("completed"));
      advance(1000);
    }
  }

  @Test
  void aLiveLeaseOutlastsExpiryUntilANackOrALapse() {
    enqueueMany("j", 4, _ -> ",'lease_ms':2000,'max_attempts':2,'expires_at_ms':" + (now() + 1000));
    var jobs = claim(4);
    advance(1500);
    assertEquals(List.of(), claim(1));
    call("job.heartbeat", held(jobs.get(0), ""));
    call("job.nack", held(jobs.get(1), ",'delay_ms':0"));
    call("job.nack", held(jobs.get(2), ",'retryable':false"));
    assertEquals(List.of(), claim(1));
    assertEquals("expired", statusOf("j1"));
    assertEquals("dead_letter", statusOf("j2"));
    assertEquals("leased", statusOf("j3"));
    advance(1999);
    assertEquals("expired", statusOf("j3"));
    assertEquals("completed", text(call("job.ack", held(jobs.get(0), "")), "status"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"job.ack", "job.nack", "lapse"})
  void aRetriedDeadLetterWaitsForTheRunningJobOfItsKeyAndThenGoesFirst(String end) {
    enqueueMany("j", 3, _ -> ",'ordering_key':'','lease_ms':1000");
    call("job.nack", held(claimOnly("j0"), ",'retryable':false"));
    var running = claimOnly("j1");
    on("job.retry", "j0");
    advance(999);
    call("job.heartbeat", held(running, ""));
    advance(999);
    assertEquals(List.of(), claim(1));
    if (end.equals("lapse")) {
      advance(1);
    } else {
      call(end, held(running, ",'delay_ms':0"));
    }
    call("job.ack", held(claimOnly("j0"), ""));
    claimOnly(end.equals("job.ack") ? "j2" : "j1");
  }

  @Test
  void backoffDoublesUpToAnHourAndStaysThere() {
    enqueue("j", ",'max_attempts':1000");
    long base = 1000;
    // Far enough for a shift by the attempt to overflow.
    for (int attempt = 1; attempt <= 70; attempt++) {
      base = Math.min(2 * base, 60 * MINUTE);
      long delay = number(call("job.nack", held(claimOnly("j"), "")), "available_at_ms") - now();
      assertTrue(delay >= base && delay <= base * 5 / 4, "attempt " + attempt + " waits " + delay);
      advance(delay - 1);
      assertEquals(List.of(), claim(1));
      advance(1);
    }
  }

  @Test
  void rateWindowsBeginAtMultiplesOfTheirLengthAndSurviveARestart() {
    call("queue.configure", "{'queue':'q','rate':{'limit':3,'window_ms':10000}}");
    enqueueMany("j", 20, _ -> ",'lease_ms':3600000");
    advance(9000);
    assertEquals(2, claim(2).size());
    engine.restart();
    assertEquals(1, claim(10).size());
    advance(999);
    assertEquals(0, claim(10).size());
    advance(1);
    assertEquals(3, claim(10).size());
    advance(50_000);
    assertEquals(3, claim(10).size(), "idle windows are not saved up");
    call("queue.configure", "{'queue':'q','rate':null}");
    assertEquals(11, claim(20).size());
  }

  @Test
  void thousandsOfJobsThatComeDueAtOnceAreClaimedInExactOrder() {
    long start = now();
    // The first to be claimed are the last to come due.
    enqueueMany(
        "j",
        3000,
        at -> ",'priority':%d,'available_at_ms':%d".formatted(at % 2, start + 5000 - at));
    engine.time.advance(Duration.ofSeconds(5));
    var claimed = Stream.generate(() -> claim(1000)).limit(4).flatMap(List::stream).toList();
    assertEquals(
        IntStream.range(0, 3000)
            .mapToObj(at -> "j" + (at < 1500 ? 2 * at + 1 : 2 * at - 3000))
            .toList(),
        idsOf(claimed));
  }

  @Test
  void aZeroCharacterSurvivesInAPayloadAndAFailureMessage() {
    var odd = "'a\\u0000b'";
    enqueue("j", ",'payload':{%s:%s}".formatted(odd, odd));
    call("job.nack", held(claimOnly("j"), ",'delay_ms':10,'error':" + odd));
    engine.restart();
    advance(10);
    var job = claimOnly("j");
    assertEquals(json("{%s:%s}".formatted(odd, odd)), member(job, "payload"));
    assertEquals("a\0b", text(job, "last_error"));
  }

  @Test
  void aWorkerThatLostItsLeaseCannotTouchTheNextAttempt() {
    enqueue("j", ",'lease_ms':1000");
    var lost = claimOnly("j");
    advance(1000);
    var current = claimOnly("j");
    assertEquals(2, number(current, "attempt"));
    engine.restart();
    Runnable staleReports =
        () ->
            List.of("job.heartbeat", "job.ack", "job.nack")
                .forEach(
                    late ->
                        assertRefused(Failure.Code.CONFLICT, late, held(lost, ",'result':'A'")));
    staleReports.run();
    call("job.ack", held(current, ",'result':'B'"));
    staleReports.run();
    assertEquals("B", text(on("job.get", "j"), "result"));
  }

  @Test
  void aClaimCrossesNoTombstonesOfFinishedJobsEvenAfterAnOldJobReturns() {
    enqueue("old", "");
    call("job.nack", held(claimOnly("old"), ",'retryable':false"));
    enqueueMany("done", 20_000, _ -> "");
    finishAll();
    long before = tombstoneRuns();
    enqueueMany("new", 100, _ -> "");
    on("job.retry", "old");
    assertEquals(List.of("old", "new0"), idsOf(claim(2)));
    assertEquals(99, claim(100).size());
    assertEquals(List.of(), claim(1));
    assertEquals(before, tombstoneRuns());
    rowsIn(Line.REST);
    assertTrue(tombstoneRuns() > before, "a plain scan should have met them");
  }

  private long tombstoneRuns() {
    try (var view = engine.store.pin()) {
      return view.tombstoneRuns();
    }
  }
}
