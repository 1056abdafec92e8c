import assert from 'node:assert/strict';
import { test } from 'node:test';
import { freePort } from '../../conformance/harness.mjs';
import { range, startServer, TOKEN, unique, until } from './support/fixture.mjs';
import { failure, firstOnly, startRelay } from './support/relay.mjs';

const { server, connect } = await startServer();

async function connectThrough(t, hooks, options) {
  const { url, requests } = await startRelay(t, server, hooks);
  return { skerry: connect(t, { url, ...options }), requests };
}

const refuse = ({ id }, { answer }) => answer(failure(id, 'overloaded'));

test('overloaded writes are repeated in order, ahead of newer ones', async (t) => {
  let rounds = 0;
  const onRequest = (request, controls) => {
    if (request.payload.value === 0) rounds++;
    if (rounds <= 4) refuse(request, controls);
    return rounds <= 4;
  };
  const { skerry } = await connectThrough(t, { onRequest });
  const refused = range(5).map((n) => skerry.cache.rpush('list', n));
  await until(() => rounds > 1);
  await Promise.all([...refused, skerry.cache.rpush('list', 5)]);
  assert.deepEqual(await skerry.cache.range('list'), range(6));
});

test('a refused write that a later one has passed fails, and does not overwrite it', async (t) => {
  const { skerry } = await connectThrough(t, { onRequest: firstOnly(1, refuse) });
  const [older, newer] = [skerry.cache.set('key', 'old'), skerry.cache.set('key', 'new')];
  await assert.rejects(older, { code: 'overloaded', outcomeUnknown: false });
  await newer;
  assert.equal(await skerry.cache.get('key'), 'new');
});

for (const [fault, act] of Object.entries({
  'a storage error': ({ id }, { answer }) => answer(failure(id, 'storage_error')),
  'a broken connection': (_, { cut }) => cut(),
})) {
  test(`a write whose answer became ${fault} is applied once`, async (t) => {
    const { skerry, requests } = await connectThrough(t, { onAnswer: firstOnly(2, act) });
    assert.equal(await skerry.cache.increment('n'), 1);
    assert.equal(requests.length, 3);
  });

  test(`a refused write does not overwrite a later one whose answer became ${fault}`, async (t) => {
    const { skerry } = await connectThrough(t, { onRequest: firstOnly(1, refuse), onAnswer: firstOnly(1, act) });
    const [older] = await Promise.allSettled([skerry.cache.set('key', 'old'), skerry.cache.set('key', 'new')]);
    assert.equal(await skerry.cache.get('key'), 'new');
    assert.deepEqual([older.reason.code, older.reason.outcomeUnknown], ['overloaded', false]);
  });
}

test('a write with no answer has an unknown outcome, which its request id settles', async (t) => {
  const partition = unique();
  const { skerry } = await connectThrough(t, { onAnswer: () => true }, { partition, timeoutMs: 2000 });
  const [write, read] = await Promise.allSettled([skerry.cache.increment('n'), skerry.cache.get('n')]);
  assert.deepEqual([write.reason.code, write.reason.outcomeUnknown], ['unavailable', true]);
  assert.equal(read.reason.outcomeUnknown, false);
  const { requestId } = write.reason;
  assert.equal(await connect(t, { partition }).call('cache.increment', { key: 'n', by: 1 }, { requestId }), 1);
});

test('a connection that has gone silent is replaced', async (t) => {
  let deadConnection;
  const onAnswer = (_, connection) => connection === (deadConnection ??= connection);
  const { skerry } = await connectThrough(t, { onAnswer }, { timeoutMs: 2000 });
  await assert.rejects(skerry.cache.get('n'), { code: 'unavailable' });
  assert.equal(await skerry.call('cache.get', { key: 'n' }, { timeoutMs: 20_000 }), null);
});

test('a write that never ran is known not to have', async (t) => {
  const { skerry } = await connectThrough(t, { onRequest: firstOnly(Infinity, refuse) }, { timeoutMs: 1000 });
  await assert.rejects(skerry.cache.increment('n'), { code: 'overloaded', outcomeUnknown: false });
  const unreachable = connect(t, { url: `http://127.0.0.1:${await freePort()}`, timeoutMs: 200 });
  await assert.rejects(unreachable.cache.increment('n'), { code: 'unavailable', outcomeUnknown: false });
  await assert.rejects(unreachable.keys.feedHead(), { code: 'unavailable' });
  const stranger = connect(t, { token: 'wrong' });
  await assert.rejects(stranger.cache.increment('n'), { code: 'unauthorized', outcomeUnknown: false });
});

test('only writes that are unsafe to repeat carry a request id', async (t) => {
  const { skerry, requests } = await connectThrough(t);
  await Promise.all([skerry.cache.sadd('set', 1), skerry.cache.members('set'), skerry.jobs.enqueue('q', null)]);
  const beaten = () => until(() => requests.some(({ action }) => action === 'job.heartbeat'));
  await new Promise((onCompleted) => skerry.work('q', beaten, { lease_ms: 3000, onCompleted }));
  const actionsWith = (mark) => [...new Set(requests.filter(mark).map(({ action }) => action))];
  assert.deepEqual(
    actionsWith(({ request_id }) => request_id),
    ['cache.sadd'],
  );
  assert.deepEqual(
    actionsWith(({ payload }) => payload.quiet),
    ['cache.sadd', 'job.heartbeat', 'job.ack'],
  );
});

test('an expired service token is replaced without losing or repeating a write', async (t) => {
  const partition = unique();
  const { tokens } = connect(t, { partition });
  let minted = 0;
  const token = () =>
    tokens.service({ id: 's', resources: ['*'], permissions: ['write'], ttl_ms: ++minted === 1 ? 2000 : 60_000 });
  const { cache } = connect(t, { partition, token });
  for (let count = 1; minted < 2; count++) assert.equal(await cache.increment('n'), count);
});

test('close waits for what is under way, and refuses the rest', async (t) => {
  const skerry = connect(t);
  const write = skerry.cache.increment('n');
  await skerry.close();
  assert.equal(await Promise.race([write, 'unsettled']), 1);
  await assert.rejects(skerry.cache.increment('n'), { code: 'closed', outcomeUnknown: false });
});

test('a token may end in a newline, and a malformed one is not quoted', async (t) => {
  assert.equal(await connect(t, { token: `${TOKEN}\n` }).cache.get('n'), null);
  const error = await connect(t, { token: 'hush\nhush', timeoutMs: 200 })
    .keys.feedHead()
    .catch((error) => error);
  assert.equal(error.code, 'invalid_argument');
  assert.doesNotMatch(error.message, /hush/);
});
