package dev.skerry.server.paths;

import dev.skerry.engine.Command;
import dev.skerry.engine.Txn;
import dev.skerry.features.json.JsonText;
import dev.skerry.features.scopes.ScopeLimits;
import java.util.function.Function;

/** A path operation on the writer, where its deadline is checked for the last time. */
record PathWrite(Packet packet, Function<Txn, JsonText> change, boolean grows)
    implements Command<JsonText> {
  @Override
  public JsonText run(Txn txn) {
    packet.checkDeadline();
    return grows
        ? ScopeLimits.of(txn).withinQuota(txn, () -> change.apply(txn))
        : change.apply(txn);
  }

  @Override
  public long heldBytes() {
    return packet.ticket.requestBytes();
  }
}
