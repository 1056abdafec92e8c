package dev.skerry.features.kv;

import dev.skerry.engine.Failure;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Encoder;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Compare and set: the versions that a key must, and must not, be at. Null demands nothing. */
public record Condition(@Nullable Versions required, @Nullable Versions forbidden) {
  public static final Condition NONE = new Condition(null, null);

  public boolean isNone() {
    return required == null && forbidden == null;
  }

  public boolean forbids(Optional<KeyRow> row) {
    return forbidden != null && forbidden.include(row);
  }

  /** Throws unless the key is at a required version. */
  public void checkRequired(Optional<KeyRow> row) {
    if (required != null && !required.include(row)) {
      throw failed(row);
    }
  }

  void check(Optional<KeyRow> row) {
    checkRequired(row);
    if (forbids(row)) {
      throw failed(row);
    }
  }

  Bytes encode() {
    var out = new Encoder();
    for (var versions : Arrays.asList(required, forbidden)) {
      out.octet(versions == null ? 0 : versions.any() ? 1 : 2);
      if (versions != null) {
        out.unsigned(versions.listed().size());
        versions.listed().forEach(out::unsigned);
      }
    }
    return out.toBytes();
  }

  private static Failure failed(Optional<KeyRow> row) {
    var found = row.map(present -> "is at version " + present.version()).orElse("is absent");
    return new Failure(
        Failure.Code.PRECONDITION_FAILED, "the condition does not hold: the key " + found);
  }
}
