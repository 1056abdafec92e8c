package dev.skerry.client;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** What a token allows. It is immutable, and lasts 15 minutes unless told otherwise. */
public final class Grant {
  private final ObjectNode claims;
  private final Duration lifetime;

  private Grant(ObjectNode claims, Duration lifetime) {
    this.claims = claims;
    this.lifetime = lifetime;
  }

  /** {@code holder} is the id by which the token is revoked, and shown on channels. */
  public static Grant to(String holder) {
    return new Grant(Json.object("id", holder), Duration.ofMinutes(15));
  }

  /**
   * {@code subscribe}, {@code publish}, {@code presence}; for a service {@code read}, {@code
   * write}.
   */
  public Grant permissions(String... permissions) {
    return with("permissions", List.of(permissions));
  }

  /** Collections and topics; for a service, names such as {@code queue:mail}. */
  public Grant resources(String... resources) {
    return with("resources", List.of(resources));
  }

  /** Values that every document must have, by path, to reach a capability's live queries. */
  public Grant filter(Map<String, ?> filter) {
    return with("filter", filter);
  }

  /** At most an hour for a capability, and a day for a service token. */
  public Grant lasting(Duration lifetime) {
    return new Grant(claims, lifetime);
  }

  ObjectNode claimsFromNow() {
    return Json.with(claims, "expires_at_ms", Instant.now().plus(lifetime).toEpochMilli());
  }

  private Grant with(String claim, Object value) {
    return new Grant(Json.with(claims, claim, value), lifetime);
  }
}
