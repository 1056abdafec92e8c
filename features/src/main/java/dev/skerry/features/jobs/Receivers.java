package dev.skerry.features.jobs;

import dev.skerry.engine.Failure;
import dev.skerry.features.commands.Payload;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Which addresses a delivery may go to. */
public final class Receivers {
  /** Only public addresses for service tokens, and a key that any receiver may know. */
  public static final Receivers DEFAULT = new Receivers(List.of(), false);

  private static final Pattern HOST_RULE =
      Pattern.compile("(\\*\\.)?([\\w-]+\\.)*[\\w-]*[a-z][\\w-]*");
  private static final Network GLOBAL_V6 = Network.parse("2000::/3");
  private static final Network NAT64 = Network.parse("64:ff9b::/96");
  private static final List<Network> NOT_PUBLIC =
      Network.list(
          "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24"
              + " 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24"
              + " 224.0.0.0/3 2001::/23 2001:db8::/32 2002::/16 3fff::/20");

  private final List<String> allowedHosts = new ArrayList<>();
  private final List<Network> allowedNetworks = new ArrayList<>();
  private final boolean loopbackOnly;

  /**
   * Refuses a rule that it cannot read.
   *
   * @param allowed host names, {@code *.domain}s and networks that service tokens may also name
   * @param loopbackOnly whether the signing key gives the admin token away
   */
  public Receivers(List<String> allowed, boolean loopbackOnly) {
    this.loopbackOnly = loopbackOnly;
    allowed.forEach(rule -> allow(rule.strip().toLowerCase(Locale.ROOT)));
  }

  private void allow(String rule) {
    try {
      if (HOST_RULE.matcher(rule).matches()) {
        allowedHosts.add(rule);
      } else {
        allowedNetworks.add(Network.parse(rule));
      }
    } catch (IllegalArgumentException e) {
      throw Payload.invalid(
          "--webhook-allow takes NAME, *.DOMAIN, ADDRESS or ADDRESS/BITS, not \"" + rule + "\"");
    }
  }

  public void admit(JobRequest request) {
    if (request.pushed()) {
      admit(request.endpoint(), request.byAdmin());
    }
  }

  /** Judges a literal address now. A name is judged when it is resolved for a delivery. */
  public void admit(Endpoint endpoint, boolean byAdmin) {
    InetAddress literal;
    try {
      literal = InetAddress.ofLiteral(endpoint.host());
    } catch (IllegalArgumentException isName) {
      return;
    }
    check(endpoint.host(), literal, byAdmin);
  }

  /** Throws {@code FORBIDDEN} unless the host may be reached at that address. */
  public void check(String host, InetAddress resolved, boolean byAdmin) {
    var address = behindGateway(resolved);
    if (address.isLinkLocalAddress()) {
      throw refusal(host, "it is link-local");
    }
    if (!byAdmin && !isPublic(address) && !isAllowed(host, address)) {
      throw refusal(host, "a service token may name only public addresses and --webhook-allow");
    }
    if (loopbackOnly && !resolved.isLoopbackAddress()) {
      throw refusal(
          host,
          "the webhook key contains the admin token; set SUBSTRATE_SIGNING_KEY to go beyond"
              + " loopback");
    }
  }

  private static InetAddress behindGateway(InetAddress address) {
    var bytes = ByteBuffer.wrap(address.getAddress());
    // A literal of the form ::ffff:a.b.c.d is parsed as IPv4, but a resolver may leave it IPv6.
    boolean mapped = bytes.limit() == 16 && bytes.getLong(0) == 0 && bytes.getInt(8) == 0xFFFF;
    if (!mapped && !NAT64.contains(address)) {
      return address;
    }
    int lastFourBytes = bytes.getInt(12);
    return Inet4Address.ofLiteral(Integer.toUnsignedString(lastFourBytes));
  }

  private static boolean isPublic(InetAddress address) {
    return (address instanceof Inet4Address || GLOBAL_V6.contains(address))
        && NOT_PUBLIC.stream().noneMatch(network -> network.contains(address));
  }

  private boolean isAllowed(String host, InetAddress address) {
    return allowedNetworks.stream().anyMatch(network -> network.contains(address))
        || allowedHosts.stream()
            .anyMatch(
                rule ->
                    rule.startsWith("*") ? host.endsWith(rule.substring(1)) : host.equals(rule));
  }

  private static Failure refusal(String host, String reason) {
    return new Failure(Failure.Code.FORBIDDEN, "no delivery may go to " + host + ": " + reason);
  }
}
