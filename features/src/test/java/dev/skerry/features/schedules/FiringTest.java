package dev.skerry.features.schedules;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Rows;
import dev.skerry.features.ActionsFixture;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** The clock starts at midnight UTC on 1 January 2027. */
class FiringTest extends ActionsFixture {
  private static final Duration MINUTE = Duration.ofMinutes(1);
  private static final String EVERY_MINUTE = "'cron':'* * * * *','job':{'queue':'q'}";
  private static final String OVERLAPPING = EVERY_MINUTE + ",'allow_overlap':true";
  private static final long START = millis("2027-01-01T00:00");

  private static long millis(String utc) {
    return Instant.parse(utc + ":00Z").toEpochMilli();
  }

  private static long minute(int number) {
    return START + number * MINUTE.toMillis();
  }

  private static List<Long> minutes(int... numbers) {
    return IntStream.of(numbers).mapToObj(FiringTest::minute).toList();
  }

  /** For an answer, whose members are not sorted. */
  private static JsonText member(JsonText answer, String name) {
    return new Payload("answer", answer).any(name);
  }

  private JsonText put(String id, String fields) {
    return call("schedule.put", "{'id':'" + id + "'," + fields + "}");
  }

  private JsonText schedule(String verb, String id) {
    return call("schedule." + verb, "{'id':'" + id + "'}");
  }

  private JsonText job(String verb, String scheduleId, long occurrence) {
    return call("job." + verb, "{'id':'schedule:" + scheduleId + ":" + occurrence + "'}");
  }

  private long nextAt(String id) {
    return member(schedule("get", id), "next_at_ms").integer().orElseThrow();
  }

  /** The occurrences that have a job, in the order that those were enqueued. */
  private List<Long> fired(String id) {
    var prefix = "schedule:" + id + ":";
    var occurrences = new ArrayList<Long>();
    for (var jobs = member(call("job.list", "{'limit':1000}"), "jobs").entries(); jobs.next(); ) {
      var jobId = member(jobs.value(), "id").string().toString();
      if (jobId.startsWith(prefix)) {
        occurrences.add(Long.valueOf(jobId.substring(prefix.length())));
      }
    }
    return occurrences;
  }

  private void advanceTo(long time) {
    engine.advance(Duration.ofMillis(time - engine.time.wallMillis()));
  }

  private void limitScopeTo(long bytes) {
    call("scope.configure", "{'max_bytes':" + bytes + "}");
  }

  private long usedBytes() {
    return engine.read(Rows::logicalBytes);
  }

  private static String jobOf(int payloadBytes) {
    return "'job':{'queue':'q','payload':'" + "x".repeat(payloadBytes) + "'}";
  }

  @Test
  void anOccurrenceBecomesAJobAtItsTimeAndNoSooner() {
    put("s", "'cron':'5 * * * *','job':{'queue':'q','payload':[1],'ordering_key':'own','z':0}");
    advanceTo(minute(5) - 1);
    assertEquals(List.of(), fired("s"));
    advanceTo(minute(5));
    var job = job("get", "s", minute(5));
    assertEquals(
        json(
            "{'id':'schedule:s:%d','available_at_ms':%<d,'ordering_key':'schedule:s','queue':'q','payload':[1],'z':0}"
                .formatted(minute(5))),
        member(job, "input"));
    assertEquals(member(job, "id"), member(schedule("get", "s"), "last_job_id"));
    assertEquals(minute(65), nextAt("s"));
  }

  @Test
  void occurrencesAreDroppedWhileTheLastJobIsUnfinishedEvenAfterAReplacement() {
    put("s", EVERY_MINUTE);
    engine.advance(MINUTE);
    engine.advance(MINUTE);
    put("s", EVERY_MINUTE);
    engine.advance(MINUTE);
    job("cancel", "s", minute(1));
    engine.advance(MINUTE);
    assertEquals(minutes(1, 4), fired("s"));
  }

  @Test
  void withOverlapEveryOccurrenceFiresAndKeepsTheTemplatesKey() {
    put("s", "'cron':'* * * * *','allow_overlap':true,'job':{'queue':'q','ordering_key':'own'}");
    engine.advance(MINUTE);
    engine.advance(MINUTE);
    assertEquals(minutes(1, 2), fired("s"));
    assertEquals(json("'own'"), member(job("get", "s", minute(2)), "ordering_key"));
  }

  @Test
  void aRestartDealsWithWhatWasMissedAsEachScheduleAsks() {
    put("once", EVERY_MINUTE);
    put("skip", EVERY_MINUTE + ",'missed':'skip'");
    put("replay", EVERY_MINUTE + ",'missed':'replay'");
    put("capped", OVERLAPPING + ",'missed':'replay','max_catch_up':3");
    engine.close();
    engine.time.advance(Duration.ofSeconds(330));
    engine.start(false);
    engine.advance(Duration.ZERO);
    assertEquals(minutes(1), fired("once"));
    assertEquals(minutes(), fired("skip"));
    assertEquals(minutes(1, 2, 3, 4, 5), fired("replay"));
    assertEquals(minutes(1, 2, 3), fired("capped"));
    for (var id : List.of("once", "skip", "replay", "capped")) {
      assertEquals(minute(6), nextAt(id), id);
    }
    assertEquals(
        json("" + (START + 330_000)), member(job("get", "once", minute(1)), "available_at_ms"));
    engine.advance(MINUTE);
    assertEquals(minutes(1, 2, 3, 6), fired("capped"));
  }

  @Test
  void skipForgivesSixtySecondsAndNoMore() {
    put("s", OVERLAPPING + ",'missed':'skip'");
    advanceTo(minute(2));
    advanceTo(minute(4) + 1);
    assertEquals(minutes(1), fired("s"));
    assertEquals(minute(5), nextAt("s"));
  }

  @Test
  void aPausedScheduleCatchesUpWhenItIsResumed() {
    put("s", EVERY_MINUTE + ",'missed':'replay'");
    schedule("pause", "s");
    advanceTo(minute(3));
    assertEquals(minutes(), fired("s"));
    assertEquals(json("" + minute(1)), member(schedule("resume", "s"), "next_at_ms"));
    engine.advance(Duration.ZERO);
    assertEquals(minutes(1, 2, 3), fired("s"));
  }

  @Test
  void pausingReplacingAndDeletingLeaveNoTimerToWakeTheWriter() {
    for (var id : List.of("paused", "replaced", "deleted")) {
      put(id, EVERY_MINUTE);
      schedule("resume", id);
    }
    schedule("pause", "paused");
    put("replaced", "'cron':'0 0 29 2 *','job':{'queue':'q'}");
    schedule("delete", "deleted");
    long revision = engine.store.position().revision();
    engine.advance(Duration.ofDays(1));
    assertEquals(revision, engine.store.position().revision());
    assertEquals(2, rowsIn(Schedules.TEMPLATES));
  }

  @Test
  void aTakenIdCountsAsFired() {
    put("s", OVERLAPPING);
    var taken = call("job.enqueue", "{'id':'schedule:s:" + minute(1) + "','queue':'other'}");
    engine.advance(MINUTE);
    assertEquals(taken, job("get", "s", minute(1)));
    assertEquals(member(taken, "id"), member(schedule("get", "s"), "last_job_id"));
    assertEquals(minute(2), nextAt("s"));
  }

  @Test
  void aFullScopePostponesWhatDoesNotFitUntilThereIsRoom() {
    put("s", "'cron':'* * * * *','missed':'replay','max_catch_up':4," + jobOf(300_000));
    limitScopeTo(1 << 20);
    advanceTo(minute(5));
    engine.advance(Duration.ofSeconds(1));
    assertEquals(minutes(1, 2), fired("s"));
    assertEquals(minute(3), nextAt("s"));
    engine.restart();
    limitScopeTo(4 << 20);
    engine.advance(Duration.ofSeconds(1));
    assertEquals(minutes(1, 2, 3, 4), fired("s"));
    assertEquals(minute(6), nextAt("s"));
  }

  @Test
  void aFullDiskPostponesFiring() {
    put("s", "'cron':'* * * * *'," + jobOf(10));
    engine.freeBytes.set(0);
    engine.disk.check();
    advanceTo(minute(1));
    engine.freeBytes.set(Long.MAX_VALUE);
    engine.disk.check();
    assertEquals(minutes(), fired("s"));
    engine.advance(Duration.ofSeconds(10));
    assertEquals(minutes(1), fired("s"));
  }

  @Test
  void aFiringWithTheLongestNamesStaysWithinTheQuota() {
    var name = "\\u0001".repeat(200);
    call("document.put", "{'collection':'c','id':'a','value':{'v':'" + "x".repeat(1 << 20) + "'}}");
    put(name, "'cron':'1 * * * *','job':{'queue':'" + name + "'}");
    long limit = usedBytes();
    limitScopeTo(limit);
    advanceTo(minute(1));
    for (int step = 0; step < 60 && nextAt(name) == minute(1); step++) {
      limit += 256;
      limitScopeTo(limit);
      engine.advance(Duration.ofSeconds(1));
    }
    assertEquals(minute(61), nextAt(name));
    assertTrue(usedBytes() <= limit);
  }

  @Test
  void aReplayOfMoreThanOneCommandMayWriteIsCompleted() {
    put("s", "'cron':'* * * * *','missed':'replay','max_catch_up':270," + jobOf(1_000_000));
    advanceTo(minute(300));
    var schedule = schedule("get", "s");
    assertEquals(json("" + minute(301)), member(schedule, "next_at_ms"));
    assertEquals(json("'schedule:s:" + minute(270) + "'"), member(schedule, "last_job_id"));
    assertEquals(json("270"), member(job("get", "s", minute(270)), "sequence"));
  }

  @Test
  void aTemplateThatCouldNeverBeEnqueuedIsRefusedAtOnce() {
    var refusals =
        Map.of(
            "'id':'a\\nb','job':{'queue':'q','delivery':{'url':'http://127.0.0.1/'}}",
            Failure.Code.INVALID,
            "'id':'s','job':{'queue':'q','ordering_key':7}",
            Failure.Code.INVALID,
            "'id':'s','job':{'queue':'" + "q".repeat(201) + "'}",
            Failure.Code.INVALID,
            "'id':'s','job':{'queue':'q','delivery':{'url':'http://[fe80::1]/'}}",
            Failure.Code.FORBIDDEN);
    refusals.forEach(
        (fields, code) -> {
          var payload = "{'cron':'* * * * *'," + fields + "}";
          assertEquals(
              code, assertThrows(Failure.class, () -> prepare("schedule.put", payload)).code());
        });
  }

  @Test
  void nothingFiresAgainAfterARestartWithTheClockAnHourEarlier() {
    call("scope.configure", "{'terminal_job_retention_ms':60000}");
    put("s", "'cron':'30 * * * *','job':{'queue':'q'}");
    advanceTo(minute(30));
    job("cancel", "s", minute(30));
    advanceTo(minute(40));
    assertEquals(minutes(), fired("s"), "the job must be gone, or its id would hide a repeat");
    engine.close();
    engine.time.setWallBy(Duration.ofHours(-1));
    engine.start(false);
    put("s", "'cron':'30 * * * *','job':{'queue':'q'}");
    advanceTo(minute(31));
    assertEquals(minutes(), fired("s"));
    advanceTo(minute(90));
    assertEquals(minutes(90), fired("s"));
  }

  @Test
  void whenTheClocksGoForwardADailyJobRunsAsTheJumpEnds() {
    assertRunsThroughChange("2027-03-28", "01:00", "01:00");
  }

  @Test
  void whenTheClocksGoBackADailyJobRunsInOnePass() {
    assertRunsThroughChange("2027-10-31", "00:30", "01:30");
  }

  /** Times are UTC, in which Berlin changes at 01:00. */
  private void assertRunsThroughChange(String date, String firstPass, String secondPass) {
    long start = millis(date + "T00:00") - Duration.ofHours(1).toMillis();
    advanceTo(start);
    var inBerlin = "'timezone':'Europe/Berlin','allow_overlap':true,'job':{'queue':'q'},";
    put("first", inBerlin + "'cron':'30 2 * * *'");
    put("second", inBerlin + "'cron':'30 2 * * *','dst_repeat':'second'");
    put("frequent", inBerlin + "'cron':'*/15 * * * *'");
    var quarters =
        LongStream.rangeClosed(1, 20).mapToObj(count -> start + count * 900_000).toList();
    quarters.forEach(this::advanceTo);
    assertEquals(List.of(millis(date + "T" + firstPass)), fired("first"));
    assertEquals(List.of(millis(date + "T" + secondPass)), fired("second"));
    assertEquals(quarters, fired("frequent"));
  }
}
