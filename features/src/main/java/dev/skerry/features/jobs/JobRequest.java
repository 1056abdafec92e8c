package dev.skerry.features.jobs;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonText;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What an enqueue asks for, which never changes afterwards.
 *
 * @param availableAt {@link #NEVER} if it was not given
 * @param pushed whether the server delivers it over HTTP
 * @param byAdmin decides where it may be delivered
 */
public record JobRequest(
    Bytes id,
    Bytes queue,
    long availableAt,
    long expiresAt,
    int maxAttempts,
    long leaseMillis,
    int priority,
    @Nullable Bytes orderingKey,
    boolean pushed,
    boolean byAdmin,
    JsonText input) {
  static final long NEVER = Long.MAX_VALUE;
  static final int NAME_BYTES = 512;
  private static final Bytes PAYLOAD = Bytes.utf8("payload");
  private static final Bytes DELIVERY = Bytes.utf8("delivery");
  private static final Pattern FITS_A_HEADER = Pattern.compile("(?! )\\P{Cc}+(?<! )");

  public static JobRequest of(Payload fields) {
    var request =
        new JobRequest(
            fields.text("id", NAME_BYTES),
            fields.text("queue", NAME_BYTES),
            fields.number("available_at_ms", 0, NEVER - 1, NEVER),
            fields.number("expires_at_ms", NEVER),
            (int) fields.number("max_attempts", 1, 1000, 5),
            leaseIn(fields, 30_000),
            (int) fields.number("priority", 0, 1000, 0),
            fields.has("ordering_key") ? fields.string("ordering_key") : null,
            fields.has("delivery"),
            fields.sender().grants() == null,
            fields.asText());
    request.check();
    return request;
  }

  static long leaseIn(Payload fields, long byDefault) {
    return fields.number("lease_ms", 100, 3_600_000, byDefault);
  }

  private void check() {
    if (orderingKey != null && orderingKey.length() > NAME_BYTES) {
      throw Payload.invalid("ordering_key must be at most " + NAME_BYTES + " bytes");
    }
    if (availableAt != NEVER && expiresAt <= availableAt) {
      throw Payload.invalid("expires_at_ms must be later than available_at_ms");
    }
    if (pushed) {
      var _ = endpoint();
      if (!FITS_A_HEADER.matcher(id.toString()).matches()) {
        throw Payload.invalid(
            "the id of an HTTP job goes in a header: no control character, and no space at an end");
      }
    }
  }

  JobRequest withInput(JsonText other) {
    return new JobRequest(
        id,
        queue,
        availableAt,
        expiresAt,
        maxAttempts,
        leaseMillis,
        priority,
        orderingKey,
        pushed,
        byAdmin,
        other);
  }

  JsonText payload() {
    return requireNonNullElse(input.member(PAYLOAD), JsonText.NULL);
  }

  @Nullable JsonText delivery() {
    return pushed ? input.member(DELIVERY) : null;
  }

  Endpoint endpoint() {
    return Endpoint.of(requireNonNull(delivery()));
  }
}
