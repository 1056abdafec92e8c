package dev.skerry.features.jobs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonText;
import java.net.IDN;
import java.net.Inet6Address;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Where a job is delivered.
 *
 * @param host in lower-case ASCII, and without the brackets of an IPv6 address
 * @param port -1 for the scheme's own
 * @param target the path and the query, with what a request line cannot hold percent-encoded
 */
public record Endpoint(String scheme, String host, int port, String target) {
  // Not java.net.URI, which refuses the underscores that containers' names often have.
  private static final Pattern URL =
      Pattern.compile(
          "(?i)(https?)://(?:\\[([0-9a-f.]*:[0-9a-f:.]+)]|([\\w.\\-\\P{ASCII}]+))(?::(\\d{1,5})?)?"
              + "([/?][^#\\p{Cntrl}]*)?(?:#.*)?");
  private static final Pattern NAME = Pattern.compile("[\\w.-]+");
  private static final String UNSAFE = "\"<>\\^`{|}";

  /** Reads the {@code delivery} field of a job or a binding. */
  public static Endpoint of(JsonText delivery) {
    var url = URL.matcher(new Payload("delivery", delivery).text("url", 512).toString());
    try {
      if (url.matches()) {
        int port = url.group(4) == null ? -1 : Integer.parseInt(url.group(4));
        var host =
            url.group(2) == null
                ? asciiName(url.group(3))
                : Inet6Address.ofLiteral(url.group(2)).getHostAddress();
        if (port != 0 && port <= 0xFFFF) {
          return new Endpoint(
              url.group(1).toLowerCase(Locale.ROOT),
              host.toLowerCase(Locale.ROOT),
              port,
              targetOf(requireNonNullElse(url.group(5), "")));
        }
      }
    } catch (IllegalArgumentException badHost) {
      throw Payload.invalid("the host of delivery.url is not a valid name or address");
    }
    throw Payload.invalid(
        "delivery.url must be http or https, with a host and no user or password");
  }

  /** The conversion turns some characters, such as a full-width slash, into delimiters. */
  private static String asciiName(String given) {
    var name = IDN.toASCII(given);
    if (!NAME.matcher(name).matches()) {
      throw new IllegalArgumentException("not a host name");
    }
    return name;
  }

  private static String targetOf(String given) {
    var target = new StringBuilder(given.startsWith("/") ? "" : "/");
    for (byte octet : given.getBytes(UTF_8)) {
      if (octet <= ' ' || UNSAFE.indexOf(octet) >= 0) {
        target.append('%').append(HexFormat.of().withUpperCase().toHexDigits(octet));
      } else {
        target.append((char) octet);
      }
    }
    return target.toString();
  }
}
