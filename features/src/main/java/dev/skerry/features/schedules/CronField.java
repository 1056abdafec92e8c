package dev.skerry.features.schedules;

import dev.skerry.engine.Failure;
import dev.skerry.features.commands.Payload;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A field of a cron pattern, and the kinds of item that all five fields take. */
enum CronField {
  MINUTE(0, 59, ""),
  HOUR(0, 23, ""),
  DAY(1, 31, ""),
  MONTH(1, 12, "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC"),
  WEEKDAY(0, 7, "SUN MON TUE WED THU FRI SAT");

  private static final Pattern RANGE =
      Pattern.compile("(?:[*?]|(?<from>\\w+)(?:-(?<to>\\w+))?)(?:/(?<step>\\d+))?");
  private static final Pattern DIGITS = Pattern.compile("\\d+");

  private final int least;
  private final int most;
  private final String names;

  CronField(int least, int most, String names) {
    this.least = least;
    this.most = most;
    this.names = names;
  }

  static boolean isWildcard(String text) {
    return text.equals("*") || text.equals("?");
  }

  List<String> items(String field) {
    var items = List.of(field.split(",", -1));
    if (items.size() > 1 && items.stream().anyMatch(CronField::isWildcard)) {
      throw refuse(field);
    }
    return items;
  }

  /** All that a list of values, ranges and steps chooses. */
  BitSet values(String field) {
    var values = new BitSet();
    items(field).forEach(item -> range(item).forEach(values::set));
    return values;
  }

  IntStream range(String item) {
    var parts = RANGE.matcher(item);
    if (!parts.matches()) {
      throw refuse(item);
    }
    var from = parts.group("from");
    var to = parts.group("to");
    var step = parts.group("step");
    int first = from == null ? least : value(from);
    int last = to != null ? rangeEnd(to) : from == null || step != null ? most : first;
    int stride = step == null ? 1 : number(step);
    if (last < first || stride == 0) {
      throw refuse(item);
    }
    return IntStream.iterate(first, value -> value <= last, value -> value + stride);
  }

  int value(String text) {
    int value =
        DIGITS.matcher(text).matches()
            ? number(text)
            : least + List.of(names.split(" ")).indexOf(text);
    if (text.isEmpty() || value < least || value > most) {
      throw refuse(text);
    }
    return value;
  }

  private int rangeEnd(String text) {
    return this == WEEKDAY && text.equals("SUN") ? most : value(text);
  }

  /** All numbers past the greatest value act alike, so a long one need not overflow. */
  private int number(String digits) {
    return digits.chars().reduce(0, (sum, digit) -> Math.min(sum * 10 + digit - '0', most + 1));
  }

  private Failure refuse(String text) {
    return Payload.invalid(
        "cron cannot have \"%s\" in its %s field, which runs from %d to %d"
            .formatted(text, name().toLowerCase(Locale.ROOT), least, most));
  }
}
