package dev.skerry.features.cache;

import dev.skerry.features.commands.Actions;
import dev.skerry.features.commands.Grants;
import dev.skerry.features.commands.Guard;

/** {@code cache.*}. */
public final class CacheActions {
  private static final Guard READER = guard(Grants.Permission.READ);
  private static final Guard WRITER = guard(Grants.Permission.WRITE);

  private CacheActions() {}

  public static void register(Actions actions) {
    actions.lookUp("cache.get", READER, AnyKind::get);
    actions.lookUp("cache.ttl", READER, AnyKind::ttl);
    actions.drain("cache.expire", WRITER, AnyKind::expire);
    actions.drain("cache.delete", WRITER, AnyKind::delete);
    actions.scan("cache.keys", Guard.ADMIN, LiveKeys::list);

    actions.write("cache.set", WRITER, Values::set);
    actions.write("cache.increment", WRITER, Values::increment);

    actions.lookUp("cache.hget", READER, Hashes::get);
    actions.write("cache.hset", WRITER, Hashes::set);
    actions.drain("cache.hdel", WRITER, Hashes::delete);

    actions.scan("cache.members", READER, Sets::members);
    actions.write("cache.sadd", WRITER, Sets::add);
    actions.drain("cache.srem", WRITER, Sets::remove);

    actions.lookUp("cache.range", READER, Lists::range);
    actions.write("cache.lpush", WRITER, payload -> Lists.push(payload, Lists.End.FRONT));
    actions.write("cache.rpush", WRITER, payload -> Lists.push(payload, Lists.End.BACK));
    actions.drain("cache.lpop", WRITER, payload -> Lists.pop(payload, Lists.End.FRONT));
    actions.drain("cache.rpop", WRITER, payload -> Lists.pop(payload, Lists.End.BACK));

    actions.lookUp("cache.zrange", READER, SortedSets::range);
    actions.lookUp("cache.zrank", READER, SortedSets::rank);
    actions.write("cache.zadd", WRITER, SortedSets::add);
    actions.write("cache.zincrement", WRITER, SortedSets::increment);
    actions.drain("cache.zrem", WRITER, SortedSets::remove);

    actions.write("cache.lease_acquire", WRITER, Leases::acquire);
    actions.drain("cache.lease_renew", WRITER, Leases::renew);
    actions.drain("cache.lease_release", WRITER, Leases::release);

    actions.write("cache.rate_limit", WRITER, RateLimits::take);
  }

  private static Guard guard(Grants.Permission permission) {
    return (grants, payload) -> grants.require(permission, "cache:" + Fields.key(payload));
  }
}
