package dev.skerry.features.schedules;

import dev.skerry.features.commands.Payload;
import java.time.ZoneId;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The zones of the IANA database. {@link ZoneId#of} alone would also take offsets. */
final class TimeZones {
  private static final Set<String> KNOWN =
      ZoneId.getAvailableZoneIds().stream()
          .filter(name -> !name.startsWith("SystemV/"))
          .collect(Collectors.toUnmodifiableSet());

  /** Names in the database that the JDK leaves out of its list. */
  private static final Map<String, String> LINKS =
      Map.of(
          "EST", "America/Panama",
          "MST", "America/Phoenix",
          "HST", "Pacific/Honolulu",
          "ROC", "Asia/Taipei",
          "GMT+0", "Etc/GMT",
          "GMT-0", "Etc/GMT");

  private TimeZones() {}

  static ZoneId named(String name) {
    var target = LINKS.getOrDefault(name, name);
    if (!KNOWN.contains(target)) {
      throw Payload.invalid("timezone must be an IANA zone name, such as Europe/Oslo or UTC");
    }
    return ZoneId.of(target);
  }
}
