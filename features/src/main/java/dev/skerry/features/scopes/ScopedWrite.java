package dev.skerry.features.scopes;

import dev.skerry.engine.Command;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.common.Request;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.commands.Sender;
import dev.skerry.features.json.JsonText;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A command's write with what surrounds every one: the scope is found or made, a repeated request
 * gets its first result, and the quota is kept. An empty result means that the work goes on.
 */
public record ScopedWrite(
    Scopes.Name scope,
    Sender sender,
    @Nullable Request request,
    boolean drains,
    long heldBytes,
    Function<Txn, Optional<JsonText>> change)
    implements Command<Optional<JsonText>> {
  @Override
  public Optional<JsonText> run(Txn txn) {
    txn.enter(Scopes.findOrCreate(txn, scope));
    var earlier = request == null ? Optional.<Bytes>empty() : request.earlierResult(txn);
    if (earlier.isPresent()) {
      return earlier.map(sender::replay);
    }
    var limits = ScopeLimits.of(txn);
    return drains ? write(txn, limits) : limits.withinQuota(txn, () -> write(txn, limits));
  }

  private Optional<JsonText> write(Txn txn, ScopeLimits limits) {
    var result = change.apply(txn);
    if (request != null && result.isPresent()) {
      if (Scopes.isDropped(txn)) {
        // The record must outlive the scope, or a repeat would drop what was written since.
        txn.enter(Scopes.findOrCreate(txn, scope));
      }
      request.remember(txn, sender.remember(result.get()), limits.requestRetentionMillis());
    }
    return result;
  }

  @Override
  public boolean grows() {
    return !drains;
  }
}
