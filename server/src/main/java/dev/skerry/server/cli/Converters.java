package dev.skerry.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.Failure;
import dev.skerry.engine.common.Scopes;
import dev.skerry.server.kv.Durations;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads the values of flags. */
final class Converters {
  private Converters() {}

  static final class Address implements ITypeConverter<InetSocketAddress> {
    @Override
    public InetSocketAddress convert(String text) {
      try {
        var uri = new URI("//" + text).parseServerAuthority();
        var address = new InetSocketAddress(uri.getHost(), uri.getPort());
        if (address.isUnresolved()) {
          throw new TypeConversionException("the host " + uri.getHost() + " is not known");
        }
        return address;
      } catch (URISyntaxException | IllegalArgumentException e) {
        throw new TypeConversionException(
            "expected HOST:PORT, such as 127.0.0.1:7432 or [::1]:7432");
      }
    }
  }

  static final class Size implements ITypeConverter<Long> {
    private static final Pattern SIZE = Pattern.compile("(?i)(\\d{1,6}) ?([kmgt])(i?b)?");

    @Override
    public Long convert(String text) {
      var size = SIZE.matcher(text.equals("0") ? "0k" : text);
      if (!size.matches()) {
        throw new TypeConversionException("expected a size such as 512MiB or 2GiB");
      }
      int power = "kmgt".indexOf(size.group(2).toLowerCase(Locale.ROOT)) + 1;
      return Long.parseLong(size.group(1)) << (10 * power);
    }
  }

  static final class Retention implements ITypeConverter<Duration> {
    private static final Pattern DAYS = Pattern.compile("(\\d{1,5})d");

    @Override
    public Duration convert(String text) {
      var days = DAYS.matcher(text);
      try {
        var retention =
            days.matches()
                ? Duration.ofDays(Long.parseLong(days.group(1)))
                : Duration.ofNanos(Durations.parse("a retention", text));
        if (retention.isZero() || retention.toSeconds() >= 1) {
          return retention;
        }
        throw new TypeConversionException("a retention must be at least 1s, or 0 for no limit");
      } catch (Failure e) {
        throw new TypeConversionException(e.getMessage());
      }
    }
  }

  static final class ScopeName implements ITypeConverter<Scopes.Name> {
    @Override
    public Scopes.Name convert(String text) {
      var parts = text.split("/", -1);
      if (parts.length != 2 || !Arrays.stream(parts).allMatch(ScopeName::isName)) {
        throw new TypeConversionException("expected NAMESPACE/PARTITION, each of 1 to 256 bytes");
      }
      return new Scopes.Name(parts[0], parts[1]);
    }

    private static boolean isName(String text) {
      return !text.isEmpty()
          && text.getBytes(UTF_8).length <= 256
          && text.chars().noneMatch(Character::isISOControl);
    }
  }
}
