package dev.skerry.server.paths;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.skerry.engine.codec.Bytes;
import dev.skerry.server.access.AdminToken;
import java.security.MessageDigest;
import java.util.LinkedHashMap;
import java.util.UUID;
import java.util.concurrent.TimeUnit;

/** Logins, in memory only. Any thread may use it. */
final class Sessions {
  private static final int MAX_SESSIONS = 100_000;
  private static final long PAUSE_AFTER_FAILURE_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

  private final PathSettings settings;
  private final AdminToken admin;

  /** When each was last used, least recent first. */
  private final LinkedHashMap<Bytes, Long> lastUse = new LinkedHashMap<>(16, 0.75f, true);

  private long nextLoginNanos = System.nanoTime();

  Sessions(PathSettings settings, AdminToken admin) {
    this.settings = settings;
    this.admin = admin;
  }

  /** What a login attempt came to. */
  sealed interface Login {}

  record Opened(String session) implements Login {}

  record Refused() implements Login {}

  /**
   * Every login waits a little after a failed one, so guessing is slow and nobody is locked out.
   */
  record NotYet() implements Login {}

  synchronized Login logIn(Bytes user, Bytes password) {
    long now = System.nanoTime();
    if (now - nextLoginNanos < 0) {
      return new NotYet();
    }
    var configured = settings.password();
    boolean rightPassword =
        configured == null
            ? admin.matches(password.toArray())
            : MessageDigest.isEqual(password.toArray(), configured.getBytes(UTF_8));
    if (!rightPassword || !user.equals(Bytes.utf8(settings.username()))) {
      nextLoginNanos = now + PAUSE_AFTER_FAILURE_NANOS;
      return new Refused();
    }
    while (!lastUse.isEmpty()
        && (lastUse.size() >= MAX_SESSIONS || hasLapsed(lastUse.firstEntry().getValue(), now))) {
      lastUse.pollFirstEntry();
    }
    var session = UUID.randomUUID().toString();
    lastUse.put(Bytes.utf8(session), now);
    return new Opened(session);
  }

  synchronized void logOut(Bytes session) {
    lastUse.remove(session);
  }

  /** Returns whether the session is live, and if so refreshes it. */
  synchronized boolean use(Bytes session, long now) {
    return lastUse.computeIfPresent(session, (_, used) -> hasLapsed(used, now) ? null : now)
        != null;
  }

  private boolean hasLapsed(long usedNanos, long now) {
    return now - usedNanos > settings.sessionTimeout().toNanos();
  }
}
