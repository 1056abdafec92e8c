package dev.skerry.server.access;

import dev.skerry.engine.Rows;
import dev.skerry.engine.Scope;
import dev.skerry.engine.TimeSource;
import dev.skerry.engine.common.Scopes;
import dev.skerry.engine.shard.Shard;
import dev.skerry.features.access.Claims;
import dev.skerry.features.commands.Grants;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Who sent a request: the admin, or with claims the holder of a service token. */
public record Caller(@Nullable Claims claims, TimeSource time) {
  public static final Caller ADMIN = new Caller(null, TimeSource.SYSTEM);

  public @Nullable Grants grants() {
    return claims == null ? null : claims.grants();
  }

  public void require(Consumer<Grants> check) {
    if (claims != null) {
      check.accept(claims.grants());
    }
  }

  public void requireScope(Scopes.Name scope) {
    if (claims != null && !claims.scope().equals(scope)) {
      throw Grants.forbidden("the scope " + scope);
    }
  }

  /** Fails if the token has expired or been revoked by now. */
  public CompletableFuture<Caller> verify(Shard shard) {
    if (claims == null) {
      return CompletableFuture.completedFuture(this);
    }
    return shard
        .reads()
        .lookUp(
            Scope.SHARD,
            rows -> {
              checkStillValid(rows);
              return this;
            });
  }

  /** Call with the rows that the request reads or writes, so no revocation slips in between. */
  public void checkStillValid(Rows rows) {
    if (claims != null) {
      claims.checkNotExpired(time);
      claims.checkNotRevoked(rows);
    }
  }
}
