// What Skerry adds to the cache, its limits, and who may use it: docs/cache.md.
import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { Server, unique } from './harness.mjs';

let server;
before(async () => (server = await Server.start()));
after(() => server?.stop());

const key = 'k';
const code = async (attempt) => (await attempt).error?.code;

/** The cache actions on one key, by default in a fresh scope. */
function cacheKey(db = server.scope()) {
  const call = (verb, fields) => db.call(`cache.${verb}`, { key, ...fields });
  call.refusal = (verb, fields) => code(db.attempt(`cache.${verb}`, { key, ...fields }));
  /** Sends fields exactly as spelt, and resolves to the answer's text. */
  call.spelt = async (verb, fields) => {
    const envelope = `"namespace":"${db.namespace}","partition":"${db.partition}","action":"cache.${verb}"`;
    const body = `{${envelope},"payload":{"key":"${key}",${fields}}}`;
    return (await server.request('POST', '/v1/command', { body, headers: { 'content-type': 'application/json' } }))
      .text;
  };
  return call;
}

describe('values and collections', () => {
  test('a quiet change answers with the size', async () => {
    const element = (name) => ({ field: name, member: name, value: name, score: 1, quiet: true });
    for (const [add, remove] of Object.entries({ hset: 'hdel', sadd: 'srem', zadd: 'zrem' })) {
      const k = cacheKey();
      const sizes = [];
      for (const [verb, name] of [
        [remove, 'a'],
        [add, 'a'],
        [add, 'b'],
        [add, 'a'],
        [remove, 'c'],
        [remove, 'a'],
      ]) {
        sizes.push(await k(verb, element(name)));
      }
      assert.deepEqual(
        sizes,
        [0, 1, 2, 2, 2, 1].map((size) => ({ size })),
      );
      assert.equal(await k.refusal(add, { ...element('a'), quiet: 1 }), 'invalid_argument');
    }
  });

  test('a counter is exact to 64 bits, and refuses to overflow', async () => {
    const k = cacheKey();
    assert.equal(await k.spelt('increment', '"by":9223372036854775807'), '{"result":9223372036854775807}');
    assert.equal(await k.refusal('increment'), 'invalid_argument');
    assert.equal(await k.spelt('increment', '"by":-9223372036854775808'), '{"result":-1}');
  });

  test('the longest lifetime does not wrap round', async () => {
    const k = cacheKey();
    await k.spelt('set', '"value":1,"ttl_ms":9223372036854775807');
    assert.ok((await k('ttl')) > 9e18);
  });

  test('a large value keeps its content through a new expiry', async () => {
    const [k, value] = [cacheKey(), 'x'.repeat(100_000)];
    await k('set', { value });
    await k('expire', { ttl_ms: 60_000 });
    assert.equal(await k('get'), value);
  });

  test('a set compares by value, however long the element', async () => {
    const [k, long] = [cacheKey(), 'x'.repeat(5000)];
    for (const value of [7, { a: 1, long }, { a: 2, long }]) await k('sadd', { value });
    await k.spelt('sadd', '"value":7.0');
    await k.spelt('srem', `"value":{"long":"${long}","a":1e0}`);
    assert.deepEqual(await k('members'), [7, { a: 2, long }]);
  });

  test('an answer that is too large is refused, and its change is undone', async () => {
    const [hash, list, value] = [cacheKey(), cacheKey(), 'x'.repeat(1_000_000)];
    for (let n = 0; n < 5; n++) await list('rpush', { value });
    assert.equal(await list.refusal('range'), 'response_too_large');
    assert.equal((await list('get')).length, 5);
    for (let n = 0; n < 34; n++) await hash('hset', { field: `f${n}`, value, quiet: true });
    assert.equal(await hash.refusal('get'), 'response_too_large');
    assert.match(await hash.spelt('hset', '"field":"new","value":1'), /response_too_large.*quiet/);
    assert.equal(await hash('hget', { field: 'new' }), null);
  });

  test('a full scope refuses growth, and can still be drained', async () => {
    const db = server.scope();
    const k = cacheKey(db);
    await k('lease_acquire', { owner: 'o', ttl_ms: 60_000 });
    for (let n = 0; n < 2; n++) await db.call('cache.rpush', { key: 'ballast', value: 'x'.repeat(600_000) });
    await db.call('scope.configure', { max_bytes: 1 << 20 });
    assert.equal(await k.refusal('set', { value: 1 }), 'quota_exceeded');
    const payload = { key, field: 'f', member: 'm', value: 1, ttl_ms: 60_000, owner: 'o', token: 1 };
    for (const verb of ['delete', 'expire', 'hdel', 'srem', 'zrem', 'lpop', 'rpop', 'lease_renew', 'lease_release']) {
      // The record of the request is growth.
      await db.call(`cache.${verb}`, payload, { request_id: verb });
    }
  });
});

describe('sorted sets', () => {
  test('zincrement starts at 0, and zrank counts from either end', async () => {
    const k = cacheKey();
    assert.equal(await k('zrank', { member: 'a' }), null);
    for (const member of ['a', 'b', 'c']) assert.equal(await k('zincrement', { member, by: 2 }), 2);
    assert.equal(await k('zincrement', { member: 'c', by: -2.5 }), -0.5);
    assert.deepEqual(await k('zrank', { member: 'c' }), { rank: 0, score: -0.5 });
    assert.deepEqual(await k('zrank', { member: 'b', descending: true }), { rank: 0, score: 2 });
    assert.equal(await k('zrank', { member: 'd' }), null);
  });

  test('-0 ties with 0, extremes keep their order, and no score is infinite', async () => {
    const k = cacheKey();
    const scores = { least: -Number.MAX_VALUE, below: -Number.MIN_VALUE, a: 0, b: 0, most: Number.MAX_VALUE };
    for (const [member, score] of Object.entries(scores)) await k('zadd', { member, score });
    await k.spelt('zadd', '"member":"b","score":-0.0');
    assert.match(await k.spelt('zadd', '"member":"a","score":1e999'), /invalid_argument/);
    assert.equal(await k.refusal('zincrement', { member: 'most', by: Number.MAX_VALUE }), 'invalid_argument');
    assert.deepEqual(
      (await k('zrange')).map(({ member, score }) => [member, score]),
      Object.entries(scores),
    );
  });

  test('the new actions check their fields and the kind', async () => {
    const k = cacheKey();
    await k('set', { value: 1 });
    for (const [verb, fields] of Object.entries({ zincrement: { member: 'm', by: 1 }, zrank: { member: 'm' } })) {
      assert.equal(await k.refusal(verb, fields), 'wrong_type');
      assert.equal(await k.refusal(verb, { ...fields, quiet: true }), 'invalid_argument');
    }
    assert.equal(await k.refusal('zincrement', { member: 'm' }), 'invalid_argument');
    assert.equal(await k.refusal('zrange', { descending: 'yes' }), 'invalid_argument');
  });
});

describe('cache.keys', () => {
  test('pages through the keys under a prefix, without leases or rate limits', async () => {
    const db = server.scope();
    for (const name of ['a', 'b', 'b\0', 'c']) await db.call('cache.set', { key: name, value: 1 });
    await db.call('cache.zadd', { key: 'b:z', member: 'm', score: 1 });
    await db.call('cache.expire', { key: 'b:z', ttl_ms: 60_000 });
    await db.call('cache.lease_acquire', { key: 'b:lease', owner: 'o', ttl_ms: 60_000 });
    await db.call('cache.rate_limit', { key: 'b:rate', limit: 1, window_ms: 60_000 });
    const first = await db.call('cache.keys', { prefix: 'b', limit: 2 });
    assert.deepEqual(first.keys, [
      { key: 'b', kind: 'value' },
      { key: 'b\0', kind: 'value' },
    ]);
    const last = await db.call('cache.keys', { prefix: 'b', after: first.next });
    const { expires_at_ms } = last.keys[0];
    assert.ok(expires_at_ms > Date.now());
    assert.deepEqual(last, { keys: [{ key: 'b:z', kind: 'sorted_set', size: 1, expires_at_ms }] });
    assert.equal((await db.call('cache.keys')).keys.length, 5);
    for (const payload of [{ key: 'b' }, { prefix: 1 }, { after: 'b' }, { prefix: 'c', after: first.next }]) {
      assert.equal(await code(db.attempt('cache.keys', payload)), 'invalid_argument');
    }
  });
});

describe('service tokens', () => {
  const READS = ['get', 'ttl', 'hget', 'members', 'range', 'zrange', 'zrank'];
  const WRITES = `set delete expire increment hset hdel sadd srem lpush rpush lpop rpop zadd zrem zincrement
    lease_acquire lease_renew lease_release rate_limit`.split(/\s+/);

  async function mint(resource, permissions) {
    const scope = { namespace: 'test', partition: unique() };
    const body = { id: unique(), ...scope, resources: [resource], permissions, expires_at_ms: Date.now() + 60_000 };
    const { token } = (await server.request('POST', '/v1/service-tokens', { body })).json;
    return server.scope({ ...scope, token });
  }

  async function permitted(resource, permissions) {
    const k = cacheKey(await mint(resource, permissions));
    const verbs = [];
    for (const verb of [...READS, ...WRITES, 'keys']) if ((await k.refusal(verb)) !== 'forbidden') verbs.push(verb);
    return verbs;
  }

  test('each action needs its own permission, and the listing is for the admin', async () => {
    assert.deepEqual(await permitted('cache:k', ['read']), READS);
    assert.deepEqual(await permitted('cache:k', ['write']), WRITES);
    assert.deepEqual(await permitted('*', ['read', 'write']), [...READS, ...WRITES]);
  });

  test('a resource names one whole key', async () => {
    for (const resource of ['cache:', 'cache:*', 'cache:k2', 'kv:k']) {
      assert.deepEqual(await permitted(resource, ['read', 'write']), []);
    }
  });
});
