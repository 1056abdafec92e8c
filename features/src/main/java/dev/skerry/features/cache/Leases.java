package dev.skerry.features.cache;

import dev.skerry.engine.Failure;
import dev.skerry.engine.KeySpace;
import dev.skerry.engine.Rows;
import dev.skerry.engine.Txn;
import dev.skerry.engine.codec.Bytes;
import dev.skerry.engine.codec.Codec;
import dev.skerry.features.commands.Payload;
import dev.skerry.features.json.JsonBuilder;
import dev.skerry.features.json.JsonText;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Locks that lapse. A key's row outlives its leases, so that no token is given out twice. */
final class Leases {
  /** The latest lease on a key. */
  record Lease(long token, long expiresAt, Bytes owner) {
    static Lease released(long token) {
      return new Lease(token, 0, Bytes.EMPTY);
    }

    boolean isHeld(long now) {
      return now < expiresAt;
    }
  }

  /** Who says that they hold a lease. */
  private record Holder(Bytes key, Bytes owner, long token) {
    static Holder of(Payload payload) {
      return new Holder(
          Fields.key(payload), Fields.text(payload, "owner"), payload.number("token"));
    }

    void check(Rows rows) {
      var lease = latest(rows, key);
      if (!lease.isHeld(rows.now()) || lease.token != token || !lease.owner.equals(owner)) {
        throw new Failure(
            Failure.Code.CONFLICT, "the lease is not held by that owner with that token");
      }
    }
  }

  static final KeySpace<Bytes, Lease> SPACE =
      new KeySpace<>(
          54,
          KeySpace.Kind.METERED,
          Codec.RAW,
          new Codec<>(
              (out, lease) -> out.unsigned(lease.token).unsigned(lease.expiresAt).raw(lease.owner),
              in -> new Lease(in.unsigned(), in.unsigned(), in.rest())));

  private Leases() {}

  static Function<Txn, JsonText> acquire(Payload payload) {
    var key = Fields.key(payload);
    var owner = Fields.text(payload, "owner");
    long termMillis = termMillis(payload);
    return txn -> {
      var latest = latest(txn, key);
      if (latest.isHeld(txn.now())) {
        return JsonBuilder.object().put("acquired", false).build();
      }
      var lease = new Lease(latest.token + 1, txn.now() + termMillis, owner);
      return grant(txn, key, lease, JsonBuilder.object().put("acquired", true));
    };
  }

  static Function<Txn, JsonText> renew(Payload payload) {
    var holder = Holder.of(payload);
    long termMillis = termMillis(payload);
    return txn -> {
      holder.check(txn);
      var lease = new Lease(holder.token, txn.now() + termMillis, holder.owner);
      return grant(txn, holder.key, lease, JsonBuilder.object().put("owner", holder.owner));
    };
  }

  static Function<Txn, JsonText> release(Payload payload) {
    var holder = Holder.of(payload);
    return txn -> {
      holder.check(txn);
      txn.put(SPACE, holder.key, Lease.released(holder.token));
      return JsonBuilder.object().put("released", true).build();
    };
  }

  private static long termMillis(Payload payload) {
    return payload.number("ttl_ms", 100, TimeUnit.DAYS.toMillis(1));
  }

  private static Lease latest(Rows rows, Bytes key) {
    return rows.get(SPACE, key).orElse(Lease.released(0));
  }

  private static JsonText grant(Txn txn, Bytes key, Lease lease, JsonBuilder answer) {
    txn.put(SPACE, key, lease);
    return answer.put("token", lease.token).put("expires_at_ms", lease.expiresAt).build();
  }
}
