package dev.skerry.features.scopes;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.engine.common.Scopes;
import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Guard;
import dev.skerry.features.commands.Listing;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.function.Consumer;
import java.util.function.Function;

/** {@code scope.*}. */
public final class ScopeActions {
  static final KeySpace<Bytes, Long> FENCES =
      new KeySpace<>(21, KeySpace.Kind.METERED, Codec.ESCAPED, Codec.NUMBER);

  private static final long MOST = ScopeLimits.DEFAULT.maxBytes();

  private ScopeActions() {}

  /** {@code reconfigured} runs after each change of a scope's limits. */
  public static void register(Actions actions, Scopes.Name home, Consumer<Txn> reconfigured) {
    actions.drain(
        "scope.configure",
        Guard.ADMIN,
        payload -> {
          payload.only(
              "max_bytes",
              "request_retention_ms",
              "event_retention_ms",
              "terminal_job_retention_ms");
          var _ = changed(ScopeLimits.DEFAULT, payload);
          return txn -> {
            var limits = changed(ScopeLimits.of(txn), payload);
            limits.save(txn);
            reconfigured.accept(txn);
            return describe(limits);
          };
        });
    actions.lookUp(
        "scope.stats",
        Guard.ADMIN,
        _ ->
            rows ->
                JsonBuilder.object()
                    .put("limits", describe(ScopeLimits.of(rows)))
                    .put("logical_bytes", rows.logicalBytes())
                    .put("event_sequence", Event.latest(rows))
                    .build());
    actions.write(
        "scope.fence",
        Guard.ADMIN,
        payload -> {
          var resource = payload.text("resource", 256);
          return txn -> {
            long token = txn.get(FENCES, resource).orElse(0L) + 1;
            txn.put(FENCES, resource, token);
            return JsonBuilder.object().put("token", token).build();
          };
        });
    actions.scan("scope.list", Guard.ADMIN, ScopeActions::list);
    actions.drain(
        "scope.drop",
        Guard.ADMIN,
        payload -> {
          payload.only();
          return txn -> drop(txn, payload.scope(), home);
        });
  }

  private static ScopeLimits changed(ScopeLimits old, Payload payload) {
    return new ScopeLimits(
        payload.number("max_bytes", 1 << 20, MOST, old.maxBytes()),
        payload.number(
            "request_retention_ms",
            ScopeLimits.DEFAULT.requestRetentionMillis(),
            MOST,
            old.requestRetentionMillis()),
        payload.number("event_retention_ms", 60_000, MOST, old.eventRetentionMillis()),
        payload.number("terminal_job_retention_ms", 60_000, MOST, old.jobRetentionMillis()));
  }

  private static JsonText describe(ScopeLimits limits) {
    return JsonBuilder.object()
        .put("max_bytes", limits.maxBytes())
        .put("request_retention_ms", limits.requestRetentionMillis())
        .put("event_retention_ms", limits.eventRetentionMillis())
        .put("terminal_job_retention_ms", limits.jobRetentionMillis())
        .build();
  }

  private static Function<Rows, JsonText> list(Payload payload) {
    var listing = Listing.of(payload);
    return rows -> {
      try (var names = Scopes.from(rows, listing.start(Scopes.NAME))) {
        return listing.page(
            "scopes",
            names,
            Scopes.NAME,
            (item, name) ->
                item.put("namespace", name.namespace()).put("partition", name.partition()));
      }
    };
  }

  private static JsonText drop(Txn txn, Scopes.Name name, Scopes.Name home) {
    if (name.equals(home)) {
      throw new Failure(
          Failure.Code.CONFLICT, "the home scope cannot be dropped while it is the home scope");
    }
    Scopes.drop(txn, name);
    return JsonBuilder.object().put("dropped", true).build();
  }
}
