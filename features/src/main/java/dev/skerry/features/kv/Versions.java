package dev.skerry.features.kv;

import java.util.List;
import java.util.Optional;

/** A set of versions that a condition names: any at all, or the listed ones. */
public record Versions(boolean any, List<Long> listed) {
  public static final Versions ANY = new Versions(true, List.of());

  /** An absent key has no version, so it is in no set. */
  public boolean include(Optional<KeyRow> row) {
    return row.isPresent() && (any || listed.contains(row.get().version()));
  }
}
