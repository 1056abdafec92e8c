package dev.skerry.features.cache;

import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Timer;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Counts calls in fixed windows. A window's row goes when it ends. */
final class RateLimits {
  record Window(long lengthMillis, long endsAt, long count) {}

  static final KeySpace<Bytes, Window> WINDOWS =
      new KeySpace<>(
          55,
          KeySpace.Kind.METERED,
          Codec.RAW,
          new Codec<>(
              (out, window) ->
                  out.unsigned(window.lengthMillis).unsigned(window.endsAt).unsigned(window.count),
              in -> new Window(in.unsigned(), in.unsigned(), in.unsigned())));

  static final Timer<Bytes> FORGET = new Timer<>(34, Codec.RAW, RateLimits::sweep);

  private RateLimits() {}

  static Function<Txn, JsonText> take(Payload payload) {
    var key = Fields.key(payload);
    long limit = payload.number("limit", 1, Long.MAX_VALUE);
    long lengthMillis = payload.number("window_ms", 1, TimeUnit.DAYS.toMillis(1));
    return txn -> {
      var window = current(txn, key, lengthMillis);
      boolean allowed = window.count < limit;
      if (allowed) {
        txn.put(WINDOWS, key, new Window(lengthMillis, window.endsAt, window.count + 1));
      }
      return JsonBuilder.object()
          .put("allowed", allowed)
          .put("remaining", allowed ? limit - window.count - 1 : 0)
          .put("reset_at_ms", window.endsAt)
          .build();
    };
  }

  /** A new window takes the timer over from the one before. */
  private static Window current(Txn txn, Bytes key, long lengthMillis) {
    long endsAt = (txn.now() / lengthMillis + 1) * lengthMillis;
    var stored = txn.get(WINDOWS, key).orElse(null);
    if (stored != null) {
      if (stored.lengthMillis == lengthMillis && stored.endsAt == endsAt) {
        return stored;
      }
      txn.cancel(FORGET, key, stored.endsAt);
    }
    txn.schedule(FORGET, key, endsAt);
    return new Window(lengthMillis, endsAt, 0);
  }

  private static void sweep(Txn txn, Bytes key) {
    if (txn.get(WINDOWS, key).filter(window -> window.endsAt <= txn.now()).isPresent()) {
      txn.delete(WINDOWS, key);
    }
  }
}
