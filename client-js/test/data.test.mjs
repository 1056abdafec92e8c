import assert from 'node:assert/strict';
import { test } from 'node:test';
import { collect, idsOf, range, startServer, unique } from './support/fixture.mjs';

const { connect } = await startServer();

test('documents are put, patched and deleted under their revisions', async (t) => {
  const notes = connect(t).collection('notes');
  assert.equal(await notes.get('a'), null);
  assert.deepEqual(await notes.put('a', { stars: 1 }), { id: 'a', revision: 1, value: { stars: 1 } });
  await assert.rejects(notes.put('a', {}, { expected_revision: 0 }), { code: 'conflict', outcomeUnknown: false });
  assert.deepEqual((await notes.patch('a', [{ op: 'add', path: 'stars', value: 2 }])).results, [3]);
  assert.deepEqual(await notes.get('a'), { id: 'a', revision: 2, value: { stars: 3 } });
  assert.deepEqual([await notes.delete('a'), await notes.delete('a')], [true, false]);
});

test('queries page, aggregate and use indexes', async (t) => {
  const notes = connect(t).collection('notes');
  await Promise.all(range(25).map((n) => notes.put(`n${n}`, { n, odd: n % 2 === 1 })));
  const query = { where: [{ field: 'n', op: '>=', value: 5 }], sort: { field: 'n', direction: 'desc' } };
  const found = await collect(notes.find({ ...query, pageSize: 7 }));
  assert.deepEqual(
    idsOf(found),
    range(20).map((n) => `n${24 - n}`),
  );
  assert.equal((await notes.query({ filter: { odd: true }, limit: 0 })).total, 12);
  assert.deepEqual(await notes.aggregate({ group_by: ['odd'], values: { sum: { op: 'sum', field: 'n' } } }), [
    { key: [false], values: { sum: 156 } },
    { key: [true], values: { sum: 144 } },
  ]);

  const index = await notes.createIndex('by-n', ['n'], { unique: true });
  assert.deepEqual(await notes.indexes(), [index]);
  assert.equal((await notes.explain(query)).index, 'by-n');
  await notes.dropIndex('by-n');
  await notes.clear();
  assert.deepEqual([await notes.indexes(), (await notes.query()).total], [[], 0]);
});

test('a table works on dotted keys', async (t) => {
  const table = connect(t).table('guilds');
  await table.set('g.users.red', { xp: 1 });
  assert.equal(await table.add('g.users.red.xp', 4), 5);
  await Promise.all(['a', 'b', 'a'].map((item) => table.push('g.items', item)));
  await table.pull('g.items', 'a');
  assert.deepEqual(await table.get('g.items'), ['b']);
  await table.delete('g.users');
  await table.delete('nothing.here');
  assert.deepEqual([await table.has('g.items'), await table.has('g.users.red')], [true, false]);

  await table.set('motto', '');
  assert.deepEqual(await Promise.all([table.add('visits'), table.add('visits')]), [1, 2]);
  await assert.rejects(table.add('g'), { code: 'wrong_type' });
  await table.push('list', 0);
  await table.set('gone', { soon: true });
  await table.delete('gone');
  assert.equal(await table.get('visits.below'), null);
  assert.deepEqual(await table.all(), [
    { id: 'g', value: { items: ['b'] } },
    { id: 'list', value: [0] },
    { id: 'motto', value: '' },
    { id: 'visits', value: 2 },
  ]);
});

test('keys and values may be any bytes', async (t) => {
  const { keys } = connect(t);
  const binary = Uint8Array.of(0xff, 0, 0xfe);
  const version = await keys.put(binary, 'søk');
  await keys.put('\ufefftext', binary);
  const entry = await keys.get(binary);
  assert.deepEqual([entry.key.bytes, entry.value.text, entry.version], [binary, 'søk', version]);
  const { key, value } = await keys.get(new TextEncoder().encode('\ufefftext'));
  assert.deepEqual([key.text, value.bytes, value.isText], ['\ufefftext', binary, false]);
  assert.throws(() => value.text, { code: 'wrong_type' });
  await assert.rejects(keys.put(binary, '', { expected_version: 0 }), { code: 'conflict' });
  for (const notBytes of [{ a: 1 }, undefined])
    await assert.rejects(keys.put('k', notBytes), { code: 'invalid_argument' });
  assert.deepEqual([await keys.delete(entry.key), await keys.get(binary)], [true, null]);
});

test('scans cross pages in both directions', async (t) => {
  const { keys } = connect(t);
  await Promise.all([...range(9).map((n) => keys.put(`k/${n}`, `${n}`)), keys.put('other', '')]);
  const entries = await collect(keys.scan({ prefix: 'k/', pageSize: 4 }));
  assert.deepEqual(
    entries.map(({ value }) => Number(value.text)),
    range(9),
  );
  const names = await collect(keys.list({ start: 'k/6', end: Uint8Array.of(0xff), reverse: true, pageSize: 2 }));
  assert.deepEqual(
    names.map(({ text }) => text),
    ['other', 'k/8', 'k/7', 'k/6'],
  );
});

test("the feed resumes from a change's cursor without a hole, and ends on its signal", async (t) => {
  const { keys } = connect(t, { partition: 'default' });
  const head = await keys.feedHead();
  await Promise.all([keys.put('a', '1'), keys.put('b', '2'), keys.delete('a')]);
  const read = async (from, count) => {
    const changes = [];
    const stop = new AbortController();
    for await (const change of keys.changes({ from, pageSize: 2, signal: stop.signal })) {
      if (changes.push(change) === count) stop.abort();
    }
    return changes;
  };
  const spelt = (changes) => changes.map(({ op, key, value }) => [op, key.text, value?.text]);
  const all = await read(head, 3);
  assert.deepEqual(spelt(all), [
    ['put', 'a', '1'],
    ['put', 'b', '2'],
    ['delete', 'a', undefined],
  ]);
  assert.deepEqual(spelt(await read(all[0].cursor, 3)), spelt(all));
  assert.deepEqual(spelt(await read(all[1].cursor, 1)), spelt(all).slice(2));
  await assert.rejects(read('nonsense', 1), { code: 'bad_request' });
});

test('a transaction gives each result as its method would, or changes nothing', async (t) => {
  const skerry = connect(t);
  const [order, job, count, stored, entry] = await skerry.transaction((tx) => [
    tx.collection('orders').put('o', { total: 4 }),
    tx.jobs.enqueue('ship', 'o'),
    tx.cache.increment('orders'),
    tx.cache.set('last', 'o'),
    tx.keys.get('absent'),
  ]);
  assert.deepEqual([order.revision, job.status, count, stored, entry], [1, 'ready', 1, true, null]);

  const failing = (tx) => [tx.cache.increment('orders'), tx.collection('orders').get('absent')];
  await assert.rejects(skerry.transaction(failing), { code: 'not_found' });
  const forgetful = (tx) => [tx.cache.increment('orders'), tx.cache.increment('orders')].slice(1);
  await assert.rejects(skerry.transaction(forgetful), { code: 'invalid_argument' });
  await assert.rejects(
    skerry.transaction(async (tx) => [tx.cache.increment('orders')]),
    { code: 'invalid_argument' },
  );
  assert.equal(await skerry.cache.get('orders'), 1);
});

test('the cache has values, hashes, sets, lists and sorted sets', async (t) => {
  const { cache } = connect(t);
  const check = async (...pairs) => {
    for (const [call, expected] of pairs) assert.deepEqual(await call, expected);
  };
  await check([cache.set('v', 1), true], [cache.set('v', 2, { nx: true }), false], [cache.ttl('v'), -1]);
  await check([cache.expire('v', 60_000), true], [cache.delete('v'), true], [cache.get('v'), null]);
  await check(
    [cache.hset('h', 'a', 1), 1],
    [cache.hset('h', 'b', 2), 2],
    [cache.hdel('h', 'a'), 1],
    [cache.hget('h', 'b'), 2],
  );
  await check(
    [cache.sadd('s', 'x'), 1],
    [cache.sadd('s', 'y'), 2],
    [cache.srem('s', 'x'), 1],
    [cache.members('s'), ['y']],
  );
  await check(
    [cache.rpush('l', 2), 1],
    [cache.lpush('l', 1), 2],
    [cache.range('l'), [1, 2]],
    [cache.rpop('l'), 2],
    [cache.lpop('l'), 1],
  );
  await check(
    [cache.zadd('z', 'a', 1), 1],
    [cache.zincrement('z', 'b', 2 ** 60), 2 ** 60],
    [cache.zrank('z', 'b'), { rank: 1, score: 2 ** 60 }],
  );
  await check([cache.zrem('z', 'a'), 1], [cache.zrange('z'), [{ member: 'b', score: 2 ** 60 }]]);
  await check([cache.keys({ prefix: 'z' }), { keys: [{ key: 'z', kind: 'sorted_set', size: 1 }] }]);
});

test('leases exclude, and rate limits count', async (t) => {
  const { cache } = connect(t);
  const lease = await cache.acquireLease('lock', 'one', 60_000);
  assert.equal(await cache.acquireLease('lock', 'two', 60_000), null);
  await cache.releaseLease(await cache.renewLease(lease, 60_000));
  assert.equal((await cache.acquireLease('lock', 'two', 60_000)).token, lease.token + 1);
  assert.equal((await cache.rateLimit('api', { limit: 3, window_ms: 1000 })).remaining, 2);
});

test('schedules are put, paused and deleted', async (t) => {
  const { schedules } = connect(t);
  const schedule = await schedules.put({ id: 'yearly', cron: '0 0 1 1 *', job: { queue: 'mail' } });
  assert.equal((await schedules.pause('yearly')).paused, true);
  assert.deepEqual([await schedules.resume('yearly'), await schedules.list()], [schedule, [schedule]]);
  assert.deepEqual([await schedules.delete('yearly'), await schedules.get('yearly')], [true, null]);
});

test('a published message becomes a job, which can be worked by hand', async (t) => {
  const { routes, jobs } = connect(t);
  const binding = await routes.bind({ id: 'mail', topic: 'orders.#', queue: 'mail' });
  assert.deepEqual(await routes.list(), [binding]);
  const [id] = (await routes.publish('orders.paid', { order: 7 })).jobs;
  const claimOne = async () => (await jobs.claim('mail', { worker: 'hand' }))[0];

  await jobs.pause('mail');
  assert.equal(await claimOne(), undefined);
  await jobs.resume('mail');
  await jobs.nack(await claimOne(), { retryable: false });
  assert.deepEqual(idsOf(await jobs.list({ status: 'dead_letter' })), [id]);
  await jobs.retry(id);
  const claim = await claimOne();
  await jobs.heartbeat(claim);
  await jobs.ack(claim, 'sent');
  assert.equal((await jobs.get(id)).result, 'sent');
  assert.equal((await jobs.cancel((await jobs.enqueue('mail', null)).id)).status, 'cancelled');
  assert.equal((await jobs.configure('mail', { max_leased: 2 })).max_leased, 2);
  assert.equal((await jobs.stats('mail'))[0].counts.completed, 1);

  await routes.unbind('mail');
  await assert.rejects(routes.publish('orders.paid', null), { code: 'unroutable' });
});

test('a service token opens what it names, until it is revoked', async (t) => {
  const partition = unique();
  const { tokens } = connect(t, { partition });
  const { token } = await tokens.service({ id: 'billing', resources: ['cache:mine'], permissions: ['write'] });
  const { cache } = connect(t, { partition, token });
  assert.equal(await cache.increment('mine'), 1);
  await assert.rejects(cache.increment('theirs'), { code: 'forbidden' });
  await tokens.revoke('billing');
  assert.equal(await tokens.isRevoked('billing'), true);
  await assert.rejects(cache.increment('mine'), { code: 'unauthorized' });
  await assert.rejects(tokens.service({ id: '', resources: [], permissions: [] }), { code: 'invalid_argument' });
});
