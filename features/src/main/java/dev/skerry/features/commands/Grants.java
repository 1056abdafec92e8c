package dev.skerry.features.commands;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Range;
import dev.skerry.engine.codec.Bytes;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;

/** What a service token may do in its scope. */
public record Grants(Set<Permission> permissions, List<String> resources) {
  private static final String KEYS = "kv:";

  /** Neither implies the other. */
  public enum Permission {
    READ,
    WRITE
  }

  public static Failure forbidden(String what) {
    return new Failure(Failure.Code.FORBIDDEN, "this token does not cover " + what);
  }

  public void require(Permission permission, String resource) {
    require(permission, resources.contains(resource), resource);
  }

  /** For an action whose resource is known only once it runs. */
  public void require(Permission permission) {
    require(permission, true, "anything");
  }

  public void requireKey(Permission permission, Bytes key) {
    requireKeys(permission, Range.of(key, key.successor()));
  }

  /** The whole range must lie under one granted prefix. */
  public void requireKeys(Permission permission, Range<Bytes> range) {
    boolean covered = false;
    for (var resource : resources) {
      covered |=
          resource.startsWith(KEYS) && covers(Bytes.utf8(resource.substring(KEYS.length())), range);
    }
    require(permission, covered, "those keys");
  }

  private static boolean covers(Bytes prefix, Range<Bytes> range) {
    var end = prefix.prefixEnd();
    return prefix.compareTo(Objects.requireNonNullElse(range.from(), Bytes.EMPTY)) <= 0
        && (end == null || (range.until() != null && range.until().compareTo(end) <= 0));
  }

  private void require(Permission permission, boolean covered, String what) {
    if (!permissions.contains(permission) || !(covered || resources.contains("*"))) {
      throw forbidden(permission.name().toLowerCase(Locale.ROOT) + " on " + what);
    }
  }
}
