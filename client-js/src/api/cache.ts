import { member, NOTHING, type Mode, type Outcome, type Runner } from '../commands/runner.js';
import type { Numeric } from './document-types.js';

export interface Scored {
  member: string;
  score: number;
}

export interface CacheLease {
  key: string;
  owner: string;
  /** Higher for each new holder of the key, so a resource can turn a late one away. */
  token: number;
  expires_at_ms: number;
}

export interface CacheKeyPage {
  keys: {
    key: string;
    kind: 'value' | 'hash' | 'set' | 'list' | 'sorted_set';
    size?: number;
    expires_at_ms?: number;
  }[];
  next?: string;
}

type Grant = Pick<CacheLease, 'token' | 'expires_at_ms'>;

const SIZE = member<'size', number>('size');
/** A score is a double however it is spelt, so a large one must not stay a bigint. */
const withPlainScore = <Entry extends { score: Numeric }>(entry: Entry) => ({ ...entry, score: Number(entry.score) });

/** A change to a hash, a set or a sorted set gives its new size, so it costs the same however large that is. */
export class Cache<M extends Mode = 'now'> {
  readonly #runner: Runner<M>;

  constructor(runner: Runner<M>) {
    this.#runner = runner;
  }

  /** The whole content of a key of any kind. */
  get<Value = unknown>(key: string): Outcome<M, Value | null> {
    return this.#runner.run('cache.get', { key });
  }

  /** Gives whether it was stored: `nx` needs the key to be absent, and `xx` needs it to exist. */
  set(key: string, value: unknown, options?: { ttl_ms?: number; nx?: boolean; xx?: boolean }): Outcome<M, boolean> {
    return this.#runner.run('cache.set', { key, value, ...options }, member<'stored', boolean>('stored'));
  }

  delete(key: string): Outcome<M, boolean> {
    return this.#runner.run('cache.delete', { key }, member<'deleted', boolean>('deleted'));
  }

  increment(key: string, by: Numeric = 1): Outcome<M, Numeric> {
    return this.#runner.run('cache.increment', { key, by });
  }

  expire(key: string, ttl_ms: number): Outcome<M, boolean> {
    return this.#runner.run('cache.expire', { key, ttl_ms });
  }

  /** The milliseconds left: -1 if there is no deadline, and -2 if there is no key. */
  ttl(key: string): Outcome<M, number> {
    return this.#runner.run('cache.ttl', { key });
  }

  keys(options: { prefix?: string; after?: string; limit?: number } = {}): Outcome<M, CacheKeyPage> {
    return this.#runner.run('cache.keys', options);
  }

  hget<Value = unknown>(key: string, field: string): Outcome<M, Value | null> {
    return this.#runner.run('cache.hget', { key, field });
  }

  hset(key: string, field: string, value: unknown): Outcome<M, number> {
    return this.#change('cache.hset', { key, field, value });
  }

  hdel(key: string, field: string): Outcome<M, number> {
    return this.#change('cache.hdel', { key, field });
  }

  sadd(key: string, value: unknown): Outcome<M, number> {
    return this.#change('cache.sadd', { key, value });
  }

  srem(key: string, value: unknown): Outcome<M, number> {
    return this.#change('cache.srem', { key, value });
  }

  members<Value = unknown>(key: string): Outcome<M, Value[]> {
    return this.#runner.run('cache.members', { key });
  }

  lpush(key: string, value: unknown): Outcome<M, number> {
    return this.#runner.run('cache.lpush', { key, value });
  }

  rpush(key: string, value: unknown): Outcome<M, number> {
    return this.#runner.run('cache.rpush', { key, value });
  }

  lpop<Value = unknown>(key: string): Outcome<M, Value | null> {
    return this.#runner.run('cache.lpop', { key });
  }

  rpop<Value = unknown>(key: string): Outcome<M, Value | null> {
    return this.#runner.run('cache.rpop', { key });
  }

  range<Value = unknown>(key: string, options?: { start?: number; limit?: number }): Outcome<M, Value[]> {
    return this.#runner.run('cache.range', { key, ...options });
  }

  zadd(key: string, member: string, score: number): Outcome<M, number> {
    return this.#change('cache.zadd', { key, member, score });
  }

  zrem(key: string, member: string): Outcome<M, number> {
    return this.#change('cache.zrem', { key, member });
  }

  /** Gives the new score. */
  zincrement(key: string, member: string, by: number): Outcome<M, number> {
    return this.#runner.run<number, Numeric>('cache.zincrement', { key, member, by }, { read: Number });
  }

  zrange(key: string, options?: { descending?: boolean; limit?: number }): Outcome<M, Scored[]> {
    const read = (entries: Scored[]) => entries.map(withPlainScore);
    return this.#runner.run<Scored[]>('cache.zrange', { key, ...options }, { read });
  }

  /** Ranks count from 0. */
  zrank(
    key: string,
    member: string,
    options?: { descending?: boolean },
  ): Outcome<M, { rank: number; score: number } | null> {
    const read = (place: { rank: number; score: number } | null) => place && withPlainScore(place);
    return this.#runner.run<ReturnType<typeof read>>('cache.zrank', { key, member, ...options }, { read });
  }

  /** Gives `null` while anyone holds the key, this owner included. */
  acquireLease(key: string, owner: string, ttl_ms: number): Outcome<M, CacheLease | null> {
    const read = ({ acquired, ...grant }: Grant & { acquired: boolean }) =>
      acquired ? { key, owner, ...grant } : null;
    return this.#runner.run('cache.lease_acquire', { key, owner, ttl_ms }, { read });
  }

  renewLease({ key, owner, token }: CacheLease, ttl_ms: number): Outcome<M, CacheLease> {
    const read = (grant: Grant) => ({ key, owner, ...grant });
    return this.#runner.run('cache.lease_renew', { key, owner, token, ttl_ms }, { read });
  }

  releaseLease({ key, owner, token }: CacheLease): Outcome<M, void> {
    return this.#runner.run('cache.lease_release', { key, owner, token }, NOTHING);
  }

  rateLimit(
    key: string,
    rate: { limit: number; window_ms: number },
  ): Outcome<M, { allowed: boolean; remaining: number; reset_at_ms: number }> {
    return this.#runner.run('cache.rate_limit', { key, ...rate });
  }

  #change(action: string, fields: object): Outcome<M, number> {
    return this.#runner.run(action, { ...fields, quiet: true }, SIZE);
  }
}
