package dev.skerry.features.scopes;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.common.Journal;
import dev.skerry.features.json.JsonText;
import java.time.Duration;
import java.util.List;

/** An entry of a scope's event log. */
public record Event(String kind, Bytes resource, JsonText data) {
  static final Journal<Event> LOG =
      new Journal<>(
          KeySpace.FIRST_LOG_ID + 1,
          new Codec<>(
              (out, event) ->
                  out.sized(Bytes.utf8(event.kind)).sized(event.resource).sized(event.data.bytes()),
              in -> new Event(in.sized().toString(), in.sized(), new JsonText(in.sized()))),
          Duration.ofMillis(ScopeLimits.DEFAULT.eventRetentionMillis()));

  /** The highest sequence given out. */
  public static long latest(Rows rows) {
    return LOG.bounds(rows).head();
  }

  public void append(Txn txn) {
    LOG.append(txn, List.of(this));
  }
}
