package dev.skerry.features.access;

import dev.skerry.features.commands.Grants;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.List;

/** The two kinds of token. The prefix is signed, so one cannot pass for the other. */
public enum TokenKind {
  /** Runs commands. */
  SERVICE("svc.", Duration.ofHours(24), 512),
  /** Opens a realtime socket. */
  CAPABILITY("cap.", Duration.ofHours(1), 256);

  final String prefix;
  final Duration longestLife;
  final int resourceBytes;

  TokenKind(String prefix, Duration longestLife, int resourceBytes) {
    this.prefix = prefix;
    this.longestLife = longestLife;
    this.resourceBytes = resourceBytes;
  }

  Grants.Permission permission(JsonText name) {
    var known =
        this == SERVICE
            ? List.of(Grants.Permission.READ, Grants.Permission.WRITE)
            : List.of(
                Grants.Permission.SUBSCRIBE, Grants.Permission.PUBLISH, Grants.Permission.PRESENCE);
    return known.stream()
        .filter(permission -> name.toString().equals("\"" + permission + "\""))
        .findAny()
        .orElseThrow(() -> Payload.invalid("a permission is one of " + known));
  }
}
