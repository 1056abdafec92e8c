package dev.skerry.features.schedules;

import static dev.skerry.features.schedules.Timetable.Pass.FIRST;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.skerry.engine.Failure;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TimetableTest {
  private static final long MINUTE = 60_000;
  private static final long DAY = 1440 * MINUTE;

  private static long millis(String utc) {
    return Instant.parse(utc + (utc.contains("T") ? ":00Z" : "T00:00:00Z")).toEpochMilli();
  }

  /** Each of the times is the first occurrence after the one before it. */
  private static void assertRuns(String cron, String times) {
    var timetable = new Timetable(cron, "UTC", FIRST);
    var expected = Stream.of(times.split(" ")).map(TimetableTest::millis).toList();
    for (int at = 1; at < expected.size(); at++) {
      assertEquals(
          Instant.ofEpochMilli(expected.get(at)),
          Instant.ofEpochMilli(timetable.after(expected.get(at - 1))),
          cron);
    }
  }

  private static void assertInvalid(String cron, String zone) {
    var refusal =
        assertThrows(Failure.class, () -> new Timetable(cron, zone, FIRST).after(0), cron + zone);
    assertEquals(Failure.Code.INVALID, refusal.code());
  }

  @Test
  void aWorkdayMovesIntoAnotherMonthAndBelongsToTheOneThatItLeft() {
    assertRuns("0 0 1W * *", "2027-04-01 2027-04-30 2027-06-01 2027-07-01 2027-08-02");
    assertRuns("0 0 31w * *", "2027-01-01 2027-02-01 2027-03-31 2027-05-31 2027-07-30");
    assertRuns("0 0 1W 5 *", "2027-01-01 2027-04-30 2028-05-01");
    assertRuns("0 0 1W 4 *", "2027-04-01 2028-03-31");
  }

  @Test
  void aListMixesEveryKindOfItem() {
    assertRuns("0 0 2,16W,L * ?", "2027-01-01 2027-01-02 2027-01-15 2027-01-31 2027-02-02");
    assertRuns("0 0 ? * mon#2,5#L,7#1", "2027-01-01 2027-01-03 2027-01-11 2027-01-29 2027-02-07");
    assertRuns("0 0 * * WEDL,0l", "2027-01-01 2027-01-27 2027-01-31 2027-02-24 2027-02-28");
    assertRuns(" 0\t0  ?/20,07 JUL ? ", "2027-01-01 2027-07-01 2027-07-07 2027-07-21 2028-07-01");
  }

  @Test
  void onlyABareWildcardLeavesTheDateToTheOtherField() {
    assertRuns("0 0 */2 * 1", "2027-01-01 2027-01-03 2027-01-04 2027-01-05 2027-01-07");
    assertRuns("0 0 13 * 0-6", "2027-01-01 2027-01-02 2027-01-03");
    assertRuns("0 0 30 2 1", "2027-01-01 2027-02-01");
  }

  @Test
  void aStepRunsToTheEndOfItsField() {
    assertRuns("0 0 * * 5/2", "2027-01-01 2027-01-03 2027-01-08");
    assertRuns("7/4294967297 0 * * *", "2027-01-01 2027-01-01T00:07 2027-01-02T00:07");
  }

  @Test
  void theRarestDatesAreFoundAcrossACenturyWithNoLeapDay() {
    assertRuns("0 0 29 2 *", "2096-02-29 2104-02-29");
    assertRuns("0 0 * 2 MON#5", "2072-02-29 2112-02-29");
  }

  @Test
  void aPatternThatIsMalformedOrNeverOccursIsRefused() {
    for (var day :
        "*,1 1,? 1, , 1- -1 1-2-3 1/ 1/2/3 *-5 W LW 0W 32W 1-5W L/2 5L 1#1 +1 ٣".split(" ", -1)) {
      assertInvalid("0 0 " + day + " * *", "UTC");
    }
    for (var weekday : "L 8L #1 1# 1#0 1#2#3 1-2#1 5-0 1W JAN MONDAY 4294967297".split(" ", -1)) {
      assertInvalid("0 0 * * " + weekday, "UTC");
    }
    for (var cron : List.of("0 0 0 * * *", "@daily", "0 0 31 4,6 *", "0 0 30W 2 *")) {
      assertInvalid(cron, "Europe/Berlin");
    }
  }

  @Test
  void aZoneMustHaveAnIanaName() {
    for (var zone : List.of("", "Z", "+01:00", "UTC+1", "PST", "europe/oslo", "SystemV/EST5")) {
      assertInvalid("* * * * *", zone);
    }
    assertEquals(
        millis("2027-07-01T05:00"),
        new Timetable("0 0 1 7 *", "EST", FIRST).after(millis("2027-01-01")));
  }

  @Test
  void theSearchAgreesWithWatchingTheClockThroughOddChanges() {
    var changes =
        List.of(
            "Europe/Berlin 2027-03-28",
            "Europe/Berlin 2027-10-31",
            "Australia/Lord_Howe 2024-04-06", // By half an hour.
            "Australia/Lord_Howe 2024-10-05",
            "America/Sao_Paulo 2018-11-04", // At midnight.
            "America/Sao_Paulo 2018-02-18",
            "America/St_Johns 2006-10-29", // From 00:01 back into the day before.
            "Antarctica/Troll 2024-10-27", // By two hours.
            "Pacific/Apia 2011-12-30", // Over a whole day.
            "Pacific/Kwajalein 1969-09-30"); // Back by 23 hours.
    var random = new Random(1);
    for (var change : changes) {
      var parts = change.split(" ", -1);
      for (int round = 0; round < 40; round++) {
        compareWithWatching(random, ZoneId.of(parts[0]), millis(parts[1]));
      }
    }
  }

  private static void compareWithWatching(Random random, ZoneId zone, long around) {
    var minutes =
        some(random, 4, () -> random.nextBoolean() ? 15 * random.nextInt(4) : random.nextInt(60));
    var hours =
        random.nextInt(4) == 0
            ? IntStream.range(0, 24).boxed().toList()
            : some(random, 4, () -> (22 + random.nextInt(6)) % 24);
    var weekdays = some(random, 12, () -> 1 + random.nextInt(7));
    var repeat = random.nextBoolean() ? FIRST : Timetable.Pass.SECOND;
    Predicate<LocalDateTime> chosen =
        time ->
            minutes.contains(time.getMinute())
                && hours.contains(time.getHour())
                && weekdays.contains(time.getDayOfWeek().getValue());

    var seen = new TreeSet<Long>();
    var before = wallClock(around - 2 * DAY - MINUTE, zone).toLocalDateTime();
    for (long time = around - 2 * DAY; time < around + 10 * DAY; time += MINUTE) {
      var clock = wallClock(time, zone);
      var shown = clock.toLocalDateTime();
      var wanted =
          repeat == FIRST ? clock.withEarlierOffsetAtOverlap() : clock.withLaterOffsetAtOverlap();
      boolean occurs = chosen.test(shown) && (hours.size() == 24 || wanted.equals(clock));
      for (var jumped = before.plusMinutes(1);
          jumped.isBefore(shown);
          jumped = jumped.plusMinutes(1)) {
        occurs |= chosen.test(jumped);
      }
      if (occurs) {
        seen.add(time);
      }
      before = shown;
    }

    var cron = "%s %s * * %s".formatted(commas(minutes), commas(hours), commas(weekdays));
    var timetable = new Timetable(cron, zone.getId(), repeat);
    for (long time = around - DAY; time < around + 2 * DAY; time += 5 * MINUTE) {
      for (long from : new long[] {time - 1, time}) {
        assertEquals(
            seen.higher(from),
            timetable.after(from),
            () -> "%s, %s pass, after %s".formatted(cron, repeat, wallClock(from, zone)));
      }
    }
  }

  private static ZonedDateTime wallClock(long millis, ZoneId zone) {
    return Instant.ofEpochMilli(millis).atZone(zone);
  }

  private static List<Integer> some(Random random, int most, Supplier<Integer> value) {
    return Stream.generate(value).limit(1 + random.nextInt(most)).toList();
  }

  private static String commas(List<Integer> values) {
    return values.stream().map(String::valueOf).collect(Collectors.joining(","));
  }
}
