package dev.skerry.features.schedules;

import dev.skerry.features.commands.Payload;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;

/** The instants at which a pattern occurs in a time zone. */
final class Timetable {
  /** Which of its two passes a time runs in when the clocks go back over it. */
  enum Pass {
    FIRST,
    SECOND
  }

  private final CronPattern pattern;
  private final ZoneRules zone;
  private final Pass repeat;

  Timetable(String cron, String timezone, Pass repeat) {
    pattern = new CronPattern(cron);
    zone = TimeZones.named(timezone).getRules();
    this.repeat = repeat;
  }

  /**
   * The first occurrence after a time. Wall-clock order is the order of instants only between two
   * clock changes, so this takes one such stretch at a time.
   */
  long after(long millis) {
    var from = Instant.ofEpochSecond(Math.floorDiv(millis, 1000) + 1);
    LocalDateTime match = null;
    var searchedFrom = LocalDateTime.MAX;
    while (true) {
      var start = wallClockStart(from);
      // A match that is years away is found once, and not again for each stretch before it.
      if (match == null || start.isBefore(searchedFrom) || start.isAfter(match)) {
        match = pattern.firstFrom(start).orElseThrow(() -> Payload.invalid("cron never occurs"));
        searchedFrom = start;
      }
      var change = zone.nextTransition(from);
      if (change == null || match.isBefore(wallClockEnd(change))) {
        // A time that was jumped over lies before the stretch, and occurs as that begins.
        return 1000 * Math.max(from.getEpochSecond(), match.toEpochSecond(zone.getOffset(from)));
      }
      from = change.getInstant();
    }
  }

  /** The earliest wall-clock time that can occur from this instant to the next change. */
  private LocalDateTime wallClockStart(Instant from) {
    var shown = LocalDateTime.ofInstant(from, zone.getOffset(from));
    var change = zone.previousTransition(from.plusSeconds(1));
    if (change == null) {
      return shown;
    }
    var changedAt = change.getDateTimeBefore();
    boolean endsJump = change.isGap() && change.getInstant().equals(from);
    boolean inUnusedPass = shown.isBefore(changedAt) && !runsIn(Pass.SECOND);
    return endsJump || inUnusedPass ? changedAt : shown;
  }

  private LocalDateTime wallClockEnd(ZoneOffsetTransition change) {
    return change.isOverlap() && !runsIn(Pass.FIRST)
        ? change.getDateTimeAfter()
        : change.getDateTimeBefore();
  }

  private boolean runsIn(Pass pass) {
    return pass == repeat || pattern.takesEveryHour();
  }
}
