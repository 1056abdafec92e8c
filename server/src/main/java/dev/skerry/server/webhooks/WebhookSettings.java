package dev.skerry.server.webhooks;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How HTTP jobs are delivered.
 *
 * @param key null for one that follows from the admin token, or else is generated
 * @param allowed what a service token may name besides public addresses
 */
public record WebhookSettings(@Nullable String key, List<String> allowed, Resolver resolver) {
  public static final WebhookSettings DEFAULT =
      new WebhookSettings(null, List.of(), InetAddress::getAllByName);

  /** Looks a host's name up. */
  @FunctionalInterface
  public interface Resolver {
    InetAddress[] resolve(String host) throws UnknownHostException;
  }

  @Override
  public String toString() {
    return "WebhookSettings[allowed=" + allowed + "]";
  }
}
