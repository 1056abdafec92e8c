package dev.skerry.features.schedules;

import dev.skerry.features.commands.Payload;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.BitSet;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The wall-clock minutes that a five-field pattern chooses. It knows nothing of zones. */
final class CronPattern {
  /** Longer than the wait for the rarest date: 40 years for a fifth Monday in February. */
  private static final int SEARCH_YEARS = 41;

  private static final int HOURS_PER_DAY = 24;

  private final BitSet minutes;
  private final BitSet hours;
  private final CronDates dates;

  CronPattern(String text) {
    var fields = text.strip().toUpperCase(Locale.ROOT).split("\\s+", -1);
    if (fields.length != CronField.values().length) {
      throw Payload.invalid("cron must have five fields: minute, hour, day, month and weekday");
    }
    minutes = CronField.MINUTE.values(fields[0]);
    hours = CronField.HOUR.values(fields[1]);
    dates = new CronDates(fields[2], fields[3], fields[4]);
  }

  boolean takesEveryHour() {
    return hours.cardinality() == HOURS_PER_DAY;
  }

  /** Empty only if the pattern never occurs. */
  Optional<LocalDateTime> firstFrom(LocalDateTime start) {
    var minute = start.plusSeconds(59).truncatedTo(ChronoUnit.MINUTES);
    var date = minute.toLocalDate();
    var end = date.plusYears(SEARCH_YEARS);
    for (var earliest = minute.toLocalTime(); date.isBefore(end); earliest = LocalTime.MIDNIGHT) {
      var time = dates.contains(date) ? firstTimeFrom(earliest) : null;
      if (time != null) {
        return Optional.of(date.atTime(time));
      }
      date = date.plusDays(1);
    }
    return Optional.empty();
  }

  private @Nullable LocalTime firstTimeFrom(LocalTime earliest) {
    int minute = minutes.nextSetBit(earliest.getMinute());
    if (minute >= 0 && hours.get(earliest.getHour())) {
      return earliest.withMinute(minute);
    }
    int hour = hours.nextSetBit(earliest.getHour() + 1);
    return hour < 0 ? null : LocalTime.of(hour, minutes.nextSetBit(0));
  }
}
