package dev.skerry.features.commands;

import dev.skerry.engine.Failure;
import dev.skerry.engine.Range;
import dev.skerry.engine.codec.Bytes;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;

/** What a token may do in its scope. */
public record Grants(Set<Permission> permissions, List<String> resources) {
  private static final String KEYS = "kv:";

  /** None implies another. */
  public enum Permission {
    READ,
    WRITE,
    SUBSCRIBE,
    PUBLISH,
    PRESENCE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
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

  /** For a capability, in which no resource stands for others. */
  public void requireExactly(Permission permission, String resource) {
    if (!permissions.contains(permission) || !resources.contains(resource)) {
      throw forbidden("%s on %.256s".formatted(permission, resource));
    }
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
      throw forbidden(permission + " on " + what);
    }
  }
}
