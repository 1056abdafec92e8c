package dev.skerry.server.kv;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;

/** Durations as Go writes them: {@code 90s}, {@code 1h30m}, {@code 1.5h}. */
public final class Durations {
  private static final int MAX_LENGTH = 128;
  private static final Pattern PART =
      Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)(ns|[u\u00b5\u03bc]s|ms|s|m|h)");

  private Durations() {}

  /** In nanoseconds. {@code name} says, in the failure, what the text was given for. */
  public static long parse(String name, String text) {
    int at = text.startsWith("-") || text.startsWith("+") ? 1 : 0;
    if (text.length() == at + 1 && text.endsWith("0")) {
      return 0;
    }
    var total = BigInteger.ZERO;
    var part = PART.matcher(text);
    do {
      if (text.length() > MAX_LENGTH || !part.region(at, text.length()).lookingAt()) {
        throw KvErrors.malformed(
            name
                + " must be a duration such as 500ms, 30s, 10m or 24h, not "
                + KvErrors.quote(text));
      }
      var unit = BigDecimal.valueOf(unitOf(part.group(2)).toNanos(1));
      total = total.add(new BigDecimal(part.group(1)).multiply(unit).toBigInteger());
      at = part.end();
    } while (at < text.length());
    total = text.startsWith("-") ? total.negate() : total;
    if (total.bitLength() >= Long.SIZE) {
      throw KvErrors.malformed(name + " may be at most 2562047h");
    }
    return total.longValue();
  }

  private static TimeUnit unitOf(String symbol) {
    return switch (symbol) {
      case "h" -> TimeUnit.HOURS;
      case "m" -> TimeUnit.MINUTES;
      case "s" -> TimeUnit.SECONDS;
      case "ms" -> TimeUnit.MILLISECONDS;
      case "ns" -> TimeUnit.NANOSECONDS;
      default -> TimeUnit.MICROSECONDS;
    };
  }
}
