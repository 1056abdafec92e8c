package dev.skerry.server.webhooks;

import dev.skerry.features.jobs.Receivers;
import java.net.InetAddress;
import java.net.UnknownHostException;
import org.apache.hc.client5.http.DnsResolver;

/** The HTTP client connects only to what this returns, so the address checked is the one used. */
record CheckedResolver(WebhookSettings.Resolver resolver, Receivers receivers, boolean byAdmin)
    implements DnsResolver {
  /** Throws a {@link Failure} if any of the host's addresses is refused. */
  @Override
  public InetAddress[] resolve(String host) throws UnknownHostException {
    var addresses = resolver.resolve(host);
    for (var address : addresses) {
      receivers.check(host, address, byAdmin);
    }
    return addresses;
  }

  @Override
  public String resolveCanonicalHostname(String host) {
    return host;
  }
}
