package dev.skerry.features.schedules;

import java.time.LocalDate;
import java.util.BitSet;
import java.util.regex.Pattern;

/** The dates that a pattern's day, month and weekday fields choose together. */
final class CronDates {
  private static final Pattern ONE_OF_MONTH =
      Pattern.compile("(?<weekday>\\w+)#(?<week>[1-5])|(?<last>\\w+)#?L");
  private static final int WEEK_DAYS = 7;
  private static final int MOST_WEEKS = 5;
  private static final int LAST = 0;

  private final BitSet months;

  /** Days of the month, and {@link #LAST}. */
  private final BitSet days = new BitSet();

  /** Days that move off a weekend. */
  private final BitSet workdays = new BitSet();

  /** Indexed by {@link #slot}. */
  private final BitSet weekdays = new BitSet();

  CronDates(String day, String month, String weekday) {
    months = CronField.MONTH.values(month);
    // Either field may choose a date, so a wildcard leaves it to the other by choosing none.
    if (!CronField.isWildcard(weekday)) {
      CronField.WEEKDAY.items(weekday).forEach(this::addWeekday);
    }
    if (!CronField.isWildcard(day) || weekdays.isEmpty()) {
      CronField.DAY.items(day).forEach(this::addDay);
    }
  }

  private void addDay(String item) {
    if (item.equals("L")) {
      days.set(LAST);
    } else if (item.endsWith("W")) {
      workdays.set(CronField.DAY.value(item.substring(0, item.length() - 1)));
    } else {
      CronField.DAY.range(item).forEach(days::set);
    }
  }

  private void addWeekday(String item) {
    var one = ONE_OF_MONTH.matcher(item);
    if (!one.matches()) {
      CronField.WEEKDAY
          .range(item)
          .forEach(weekday -> weekdays.set(slot(weekday, 1), slot(weekday, MOST_WEEKS) + 1));
    } else if (one.group("last") != null) {
      weekdays.set(slot(CronField.WEEKDAY.value(one.group("last")), LAST));
    } else {
      int week = Integer.parseInt(one.group("week"));
      weekdays.set(slot(CronField.WEEKDAY.value(one.group("weekday")), week));
    }
  }

  /** Stands for one of a month's Mondays, say: the first to the fifth, or the {@link #LAST}. */
  private static int slot(int weekday, int week) {
    return (weekday % WEEK_DAYS) * (MOST_WEEKS + 1) + week;
  }

  boolean contains(LocalDate date) {
    return (months.get(date.getMonthValue()) && (hasDay(date) || hasWeekday(date)))
        || hasWorkday(date);
  }

  private boolean hasDay(LocalDate date) {
    int day = date.getDayOfMonth();
    return days.get(day) || (days.get(LAST) && day == date.lengthOfMonth());
  }

  private boolean hasWeekday(LocalDate date) {
    int day = date.getDayOfMonth();
    int weekday = date.getDayOfWeek().getValue();
    return weekdays.get(slot(weekday, Math.ceilDiv(day, WEEK_DAYS)))
        || (weekdays.get(slot(weekday, LAST)) && day + WEEK_DAYS > date.lengthOfMonth());
  }

  private boolean hasWorkday(LocalDate date) {
    return switch (date.getDayOfWeek()) {
      case SATURDAY, SUNDAY -> false;
      case FRIDAY -> namesWorkday(date) || namesWorkday(date.plusDays(1));
      case MONDAY -> namesWorkday(date) || namesWorkday(date.minusDays(1));
      case TUESDAY, WEDNESDAY, THURSDAY -> namesWorkday(date);
    };
  }

  /** The month that counts is the one before the move, so no chosen month loses its day. */
  private boolean namesWorkday(LocalDate date) {
    return workdays.get(date.getDayOfMonth()) && months.get(date.getMonthValue());
  }
}
