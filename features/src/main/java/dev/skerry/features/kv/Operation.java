package dev.skerry.features.kv;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A put or, with no value, a delete.
 *
 * @param ttlNanos 0 for no expiry
 */
public record Operation(Bytes key, @Nullable Bytes value, long ttlNanos) {
  static final Codec<Operation> CODEC =
      new Codec<>(
          (out, operation) -> {
            out.sized(operation.key).octet(operation.value == null ? 0 : 1);
            if (operation.value != null) {
              out.sized(operation.value).unsigned(operation.ttlNanos);
            }
          },
          in -> {
            var key = in.sized();
            return in.octet() == 0 ? delete(key) : put(key, in.sized(), in.unsigned());
          });

  public static Operation put(Bytes key, Bytes value, long ttlNanos) {
    return new Operation(key, value, ttlNanos);
  }

  public static Operation delete(Bytes key) {
    return new Operation(key, null, 0);
  }

  long bytes() {
    return key.length() + (value == null ? 0L : value.length());
  }

  /** Throws if this is not allowed. */
  public void check() {
    if (key.isEmpty() || key.length() > KeyLimits.KEY_BYTES) {
      throw invalid("a key must be 1 to " + KeyLimits.KEY_BYTES + " bytes, not " + key.length());
    }
    if (value != null && value.length() > KeyLimits.VALUE_BYTES) {
      throw invalid("a value may be " + KeyLimits.VALUE_BYTES + " bytes, not " + value.length());
    }
    if (ttlNanos < 0) {
      throw invalid("ttl must not be negative");
    }
  }

  Change at(long now) {
    return new Change(
        key,
        value != null,
        value,
        ttlNanos == 0 ? 0 : now + TimeUnit.NANOSECONDS.toMillis(ttlNanos));
  }

  private static Failure invalid(String message) {
    return new Failure(Failure.Code.INVALID, message);
  }
}
