// /v1/commands: commands pipelined over a WebSocket.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { after, before, test } from 'node:test';
import { Server, TOKEN, sleep, unique, until } from './harness.mjs';

let server;
before(async () => (server = await Server.start()));
after(() => server?.stop());

const PATH = '/v1/commands';
const WAITING_CLAIM = ['job.claim', { queue: 'q', worker: 'w', wait_ms: 60_000 }];
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

/** An authenticated socket. `ask` sends at once, and resolves to the answer. */
async function connect({ namespace, partition } = server.scope(), token = TOKEN) {
  const socket = await server.socket(PATH);
  socket.send({ type: 'auth', token });
  await socket.take('authenticated');
  let count = 0;
  const send = (action, payload, more) => {
    socket.send({ id: ++count, namespace, partition, action, payload, ...more });
    return count;
  };
  const ask = (...command) => {
    const id = send(...command);
    return socket.take((answer) => answer.id === id, 30_000);
  };
  return { socket, send, ask };
}

async function mint({ namespace, partition }, lifeMs = 600_000) {
  const claims = { id: unique(), resources: ['cache:n', 'queue:q'], permissions: ['write'] };
  const body = { ...claims, namespace, partition, expires_at_ms: Date.now() + lifeMs };
  return { id: claims.id, ...(await server.request('POST', '/v1/service-tokens', { body })).json };
}

async function assertDismissed(socket) {
  assert.equal((await socket.take('error')).error.code, 'unauthorized');
  await until(() => socket.closed);
}

test('a first frame that is not a good auth ends the socket, and nothing behind it runs', async () => {
  const { namespace, partition, call } = server.scope();
  const command = { id: 1, namespace, partition, action: 'cache.increment', payload: { key: 'n' } };
  for (const first of [{ type: 'auth', token: 'wrong' }, { token: TOKEN }, command]) {
    const socket = await server.socket(PATH);
    socket.send(first);
    socket.send(command);
    await assertDismissed(socket);
  }
  assert.equal(await call('cache.get', { key: 'n' }), null);
});

test('a command may follow the auth frame without waiting, within the rights of the token', async () => {
  const { namespace, partition } = server.scope();
  const { token } = await mint({ namespace, partition });
  const socket = await server.socket(PATH);
  const command = { namespace, partition, action: 'cache.increment', payload: { key: 'n' } };
  socket.send({ type: 'auth', token });
  socket.send({ ...command, id: 'granted' });
  socket.send({ ...command, id: 'key', payload: { key: 'other' } });
  socket.send({ ...command, id: 'scope', partition: 'other' });
  assert.deepEqual(await socket.take(), { type: 'authenticated' });
  const answer = (id) => socket.take((message) => message.id === id);
  assert.deepEqual(await answer('granted'), { id: 'granted', result: 1 });
  for (const id of ['key', 'scope']) assert.equal((await answer(id)).error.code, 'forbidden');
});

test('a bad frame gets an error and leaves the socket open', async () => {
  const { socket, ask } = await connect();
  for (const [frame, id] of [
    ['{', null],
    ['[]', null],
    [{ action: 'cache.get' }, null],
    [{ id: 'bare' }, 'bare'],
  ]) {
    socket.send(frame);
    const answer = await socket.take();
    assert.deepEqual([answer.id, answer.error.code], [id, 'invalid_argument']);
  }
  assert.equal((await ask('no.such', {})).error.code, 'unsupported');
  assert.equal((await ask('document.get', { collection: 'c', id: 'a' })).error.code, 'not_found');
  assert.equal((await ask('cache.increment', { key: 'n' })).result, 1);
});

test('point reads and scans see the writes sent before them and none sent after', async () => {
  const { ask } = await connect();
  const point = async () => (await ask('document.get', { collection: 'c', id: 'a' })).result.value.n;
  const scan = async () => (await ask('document.query', { collection: 'c' })).result.documents[0].value.n;
  const mixes = [[point], [scan], [scan, point], [], [point, scan, scan]];
  const rounds = times(300, async (n) => {
    // A large frame is parsed elsewhere, and must keep its place.
    const put = ask('document.put', { collection: 'c', id: 'a', value: { n, pad: 'x'.repeat(n % 23 ? 0 : 50_000) } });
    for (const seen of await Promise.all(mixes[n % mixes.length].map((read) => read()))) assert.equal(seen, n);
    assert.equal((await put).result.revision, n + 1);
  });
  await Promise.all(rounds);
});

test('a waiting claim holds up nothing behind it, and ends with its socket', async () => {
  const db = server.scope();
  const { socket, send, ask } = await connect(db);
  const waiting = ask(...WAITING_CLAIM);
  send(...WAITING_CLAIM);
  await ask('job.enqueue', { id: 'a', queue: 'q' });
  assert.equal((await waiting).result.job.id, 'a');
  socket.close();
  await until(() => socket.closed);
  await db.call('job.enqueue', { id: 'b', queue: 'q' });
  assert.equal((await db.call(...WAITING_CLAIM)).job.attempt, 1);
});

test('request IDs are shared with HTTP, and hold for repeats in flight', async () => {
  const db = server.scope();
  const { ask } = await connect(db);
  const increment = ['cache.increment', { key: 'n' }, { request_id: 'r' }];
  for (const { result } of await Promise.all(times(20, () => ask(...increment)))) assert.equal(result, 1);
  assert.equal(await db.call(...increment), 1);
  assert.equal((await ask('cache.increment', { key: 'm' }, { request_id: 'r' })).error.code, 'conflict');
});

test('a frame may be as large as a request body, and a larger one ends the socket', async () => {
  const db = server.scope();
  const { socket, send, ask } = await connect(db);
  const value = 'x'.repeat((1 << 20) - 200);
  send('cache.set', { key: 'k', value });
  assert.ok((await ask('cache.get', { key: 'k' })).result === value);
  send('cache.set', { key: 'over', value: 'x'.repeat(1 << 20) });
  await until(() => socket.closed);
  assert.equal(await db.call('cache.ttl', { key: 'over' }), -2);
});

test('expiry ends the socket', async () => {
  const db = server.scope();
  const { token, expires_at_ms } = await mint(db, 1500);
  await assertDismissed((await connect(db, token)).socket);
  assert.ok(Date.now() >= expires_at_ms);
});

test('revocation ends the socket and its waiting claim, and keeps new ones out', async () => {
  const db = server.scope();
  const { id, token } = await mint(db);
  const { socket, ask } = await connect(db, token);
  const waiting = ask(...WAITING_CLAIM);
  await ask('cache.increment', { key: 'n' });
  await db.call('auth.revoke', { id });
  assert.equal((await waiting).error.code, 'unauthorized');
  await assertDismissed(socket);

  const again = await server.socket(PATH);
  again.send({ type: 'auth', token });
  await assertDismissed(again);
});

test('a client that asks for gigabytes and reads nothing does not hurt another', async (t) => {
  const { namespace, partition, call } = server.scope();
  const value = 'x'.repeat(1_000_000);
  await call('cache.set', { key: 'k', value });
  const other = await connect({ namespace, partition });

  const headers = {
    connection: 'Upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': 13,
    'sec-websocket-key': Buffer.alloc(16).toString('base64'),
  };
  const [, deaf] = await once(http.get(server.url + PATH, { headers, agent: false }), 'upgrade');
  t.after(() => deaf.destroy());
  deaf.on('error', () => {}).pause();
  const frame = (message) => {
    const text = Buffer.from(JSON.stringify(message).padEnd(200));
    return Buffer.concat([Buffer.from([0x81, 0xfe, 0, text.length, 0, 0, 0, 0]), text]);
  };
  const reads = times(3000, (id) => ({ id, namespace, partition, action: 'cache.get', payload: { key: 'k' } }));
  deaf.write(Buffer.concat([{ type: 'auth', token: TOKEN }, ...reads].map(frame)));

  for (let round = 1; round <= 20; round++) {
    await sleep(25);
    assert.ok((await other.ask('cache.get', { key: 'k' })).result === value);
    assert.equal((await other.ask('cache.increment', { key: 'n' })).result, round);
  }
});

test('SIGTERM answers every command that it lets run, and ends waiting claims', async () => {
  const db = server.scope();
  const { socket, send, ask } = await connect(db);
  const waiting = ask(...WAITING_CLAIM);
  await ask('cache.increment', { key: 'n' });
  times(5000, () => send('cache.increment', { key: 'n' }));
  process.kill(server.pid, 'SIGTERM');
  assert.deepEqual((await waiting).result, { job: null });
  await until(() => socket.closed && !server.running, 20_000);
  await server.restart();
  assert.equal(await db.call('cache.get', { key: 'n' }), 1 + socket.inbox.filter((answer) => answer.result).length);
});
