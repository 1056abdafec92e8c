// What Skerry adds to /v1/ws: named subscriptions, where, top N, the other doors, bounds and slow sockets.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { after, afterEach, before, describe, test } from 'node:test';
import { Server, TOKEN, unique, until } from './harness.mjs';
import { HOME, Replica, connect as connectTo, ids, mint, times } from './live-client.mjs';

const MIB = 1 << 20;
const TASKS = { collection: 'tasks' };
const top = (limit, direction = 'asc') => ({ ...TASKS, sort: { field: 'n', direction }, limit });

let server;
const opened = [];
before(async () => (server = await Server.start()));
after(() => server?.stop());

async function metric(name) {
  const { text } = await server.request('GET', '/metrics');
  return Number(text.match(new RegExp(`^skerry_${name} (.*)$`, 'm'))[1]);
}

// Whatever a test did, nothing stays counted once its sockets have closed.
afterEach(async () => {
  opened.splice(0).forEach((socket) => socket.close());
  for (const gauge of ['live_queries', 'realtime_backlog_bytes']) {
    await until(async () => assert.equal(await metric(gauge), 0, gauge) ?? true, 10_000);
  }
});

async function connect(scope, claims) {
  const socket = await connectTo(server, scope, claims);
  opened.push(socket);
  return socket;
}

/** Sends a message, and resolves to the next frame, which must be of that type. */
async function ask(socket, message, type) {
  socket.send(message);
  return next(socket, type);
}

async function next(socket, type) {
  const frame = await socket.take();
  assert.equal(frame.type, type, JSON.stringify(frame).slice(0, 300));
  return frame;
}

const watch = (socket, query) => ask(socket, { type: 'subscribe', ...query }, 'snapshot');
const join = (socket, topic, subscription) => ask(socket, { type: 'channel', topic, subscription }, 'joined');
const ping = (socket) => ask(socket, { type: 'ping' }, 'pong');
const refusal = async (socket, message) => (await ask(socket, message, 'error')).error.code;
const put = (scope, id, value, more) => scope.call('document.put', { ...TASKS, id, value, ...more });

async function putAll(scope, count, valueOf) {
  const commands = times(count, (n) => ({
    action: 'document.put',
    payload: { ...TASKS, id: `d${n}`, value: valueOf(n) },
  }));
  while (commands.length > 0) await scope.call('transaction', { commands: commands.splice(0, 100) });
}

/** The next frame must be these changes, given by id. */
async function changes(socket, expected) {
  const frame = await next(socket, 'changes');
  const { added, updated, removed, order, subscription } = frame;
  assert.deepEqual(
    { added: ids(added), updated: ids(updated), removed, order, subscription },
    { added: [], updated: [], removed: [], order: undefined, subscription: undefined, ...expected },
  );
  return frame;
}

/** A WebSocket that sends its messages, and then reads nothing until `resume`. */
async function stalled(scope, messages, claims) {
  const token = await mint(server, scope, claims);
  const headers = {
    connection: 'upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': '13',
    'sec-websocket-key': Buffer.alloc(16).toString('base64'),
  };
  const [, tcp] = await once(http.get(`${server.url}/v1/ws`, { headers, agent: false }), 'upgrade');
  tcp.pause().on('error', () => {});
  opened.push({ close: () => tcp.destroy() });
  for (const message of [{ type: 'auth', token }, ...messages]) {
    const text = Buffer.from(JSON.stringify(message));
    const length = text.length < 126 ? [0x80 | text.length] : [0xfe, text.length >> 8, text.length & 0xff];
    tcp.write(Buffer.concat([Buffer.from([0x81, ...length, 0, 0, 0, 0]), text]));
  }
  const client = { inbox: [], closeCode: undefined };
  let unread = Buffer.alloc(0);
  const parts = [];
  client.resume = () =>
    tcp.resume().on('data', (chunk) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= 4) {
        const [start, length] = unread[1] < 126 ? [2, unread[1]] : [4, unread.readUInt16BE(2)];
        if (unread.length < start + length) break;
        const [first, payload] = [unread[0], unread.subarray(start, start + length)];
        unread = unread.subarray(start + length);
        if (first === 0x88) client.closeCode = payload.readUInt16BE();
        else parts.push(payload);
        if (first === 0x80 || first === 0x81) client.inbox.push(JSON.parse(Buffer.concat(parts.splice(0))));
      }
    });
  return client;
}

describe('named subscriptions', () => {
  test('each has its own frames, and is replaced or ended alone', async () => {
    const scope = server.scope();
    const socket = await connect(scope);
    assert.equal((await watch(socket, { ...TASKS, id: 'a', subscription: 'q"1' })).subscription, 'q"1');
    await watch(socket, { ...TASKS, id: 'b', subscription: 'two' });
    await watch(socket, { ...TASKS, id: 'c' });
    await put(scope, 'a', {});
    await changes(socket, { subscription: 'q"1', added: ['a'] });

    await watch(socket, { ...TASKS, id: 'd', subscription: 'q"1' });
    socket.send({ type: 'unsubscribe', subscription: 'two' });
    socket.send({ type: 'unsubscribe', subscription: 'never made' });
    await ping(socket);
    for (const id of ['a', 'b', 'c']) await put(scope, id, {});
    await changes(socket, { added: ['c'] });
    await put(scope, 'd', {});
    await changes(socket, { subscription: 'q"1', added: ['d'] });
  });

  test('a channel repeats its name on messages and rosters, until it is ended', async () => {
    const socket = await connect(server.scope());
    assert.equal((await join(socket, 'room', 'r')).subscription, 'r');
    await join(socket, 'lobby', 'l');
    assert.equal((await ask(socket, { type: 'publish', topic: 'room' }, 'publish')).subscription, 'r');
    socket.send({ type: 'unsubscribe', subscription: 'r' });
    socket.send({ type: 'publish', topic: 'room' });
    assert.equal((await ask(socket, { type: 'presence', topic: 'lobby' }, 'presence')).subscription, 'l');
  });

  for (const [message, answer] of [
    [{ type: 'subscribe', ...TASKS }, 'snapshot'],
    [{ type: 'channel', topic: 'room' }, 'joined'],
  ]) {
    test(`a socket holds 100 of type ${message.type}, besides the unnamed one`, async () => {
      const socket = await connect(server.scope());
      for (let n = 0; n < 100; n++) await ask(socket, { ...message, subscription: `s${n}` }, answer);
      const { error, subscription } = await ask(socket, { ...message, subscription: 'more' }, 'error');
      assert.deepEqual([error.code, subscription], ['overloaded', 'more']);
      await ask(socket, message, answer);
      await ask(socket, { ...message, subscription: 's0' }, answer);
      socket.send({ type: 'unsubscribe', subscription: 's1' });
      await ask(socket, { ...message, subscription: 'more' }, answer);
    });
  }

  test('a malformed query is refused, and the one with its name goes on', async () => {
    const scope = server.scope();
    const socket = await connect(scope);
    const query = { type: 'subscribe', ...TASKS, subscription: 's' };
    await watch(socket, query);
    for (const fields of [
      { subscription: '' },
      { subscription: 'x'.repeat(257) },
      { where: [{ field: 'n', op: 'like', value: 1 }] },
      { limit: 3 },
      { sort: top(1).sort },
      top(0),
      top(1001),
    ]) {
      assert.equal(await refusal(socket, { ...query, ...fields }), 'invalid_argument', JSON.stringify(fields));
    }
    await put(scope, 'a', {});
    await changes(socket, { subscription: 's', added: ['a'] });
  });
});

describe('results', () => {
  test('a document leaves and comes back as it stops and starts to match', async () => {
    const scope = server.scope();
    const socket = await connect(scope);
    await put(scope, 'a', { status: 'open' });
    await watch(socket, { ...TASKS, filter: { status: 'open' } });
    await put(scope, 'a', { status: 'paid' });
    await changes(socket, { removed: ['a'] });
    await put(scope, 'a', { status: 'open' });
    assert.deepEqual((await changes(socket, { added: ['a'] })).added[0].value, { status: 'open' });
  });

  for (const indexed of [false, true]) {
    test(`7 matches 7.0 and never "7", ${indexed ? 'with' : 'without'} an index`, async () => {
      const scope = server.scope();
      if (indexed) await scope.call('index.create', { ...TASKS, name: 'by_n', fields: ['n'] });
      const putFloat = async (id) => {
        const { namespace, partition } = scope;
        const command = { namespace, partition, action: 'document.put', payload: { ...TASKS, id, value: { n: 7 } } };
        const body = JSON.stringify(command).replace('"n":7', '"n":7.0');
        await server.request('POST', '/v1/command', { body, headers: { 'content-type': 'application/json' } });
      };
      await put(scope, 'text', { n: '7' });
      await putFloat('early');
      const socket = await connect(scope);
      assert.deepEqual(ids((await watch(socket, { ...TASKS, filter: { n: 7 } })).documents), ['early']);
      await put(scope, 'text', { n: '7' });
      await putFloat('late');
      await changes(socket, { added: ['late'] });
    });
  }

  test('a range holds up to its very ends', async () => {
    const scope = server.scope();
    const socket = await connect(scope);
    const where = [
      { field: 'n', op: '>', value: 1 },
      { field: 'n', op: '<=', value: 3 },
    ];
    await watch(socket, { ...TASKS, where });
    await putAll(scope, 5, (n) => ({ n }));
    await changes(socket, { added: ['d2', 'd3'] });
    await put(scope, 'd3', { n: 3.5 });
    await changes(socket, { removed: ['d3'] });
  });

  test('a top N tells its order, and fills up again however many leave', async () => {
    const scope = server.scope();
    const socket = await connect(scope);
    await putAll(scope, 50, (n) => ({ n }));
    assert.deepEqual(ids((await watch(socket, top(2, 'desc'))).documents), ['d49', 'd48']);
    await put(scope, 'd0', { n: 47.5 });
    await put(scope, 'd48', { n: 60 });
    await changes(socket, { updated: ['d48'], order: ['d48', 'd49'] });
    await put(scope, 'd49', { n: -1 });
    await changes(socket, { added: ['d0'], removed: ['d49'], order: ['d48', 'd0'] });
    await putAll(scope, 49, (n) => ({ n: n === 7 || n === 9 ? n : -n }));
    await changes(socket, { added: ['d7', 'd9'], removed: ['d0', 'd48'], order: ['d9', 'd7'] });
    const commands = times(48, (n) => ({ action: 'document.delete', payload: { ...TASKS, id: `d${n}` } }));
    await scope.call('transaction', { commands });
    await changes(socket, { added: ['d48', 'd49'], removed: ['d7', 'd9'], order: ['d49', 'd48'] });
  });

  test('path writes and deleteAll reach a live query', async () => {
    const db = await server.paths();
    const socket = await connect(HOME, { resources: [db.table] });
    await watch(socket, { collection: db.table, filter: { n: 7 } });
    await db.call('set', { key: 'a.n', value: 5 });
    await db.call('add', { key: 'a.n', amount: 2 });
    await changes(socket, { added: ['a'] });
    await db.call('push', { key: 'a.tags', element: 'x' });
    assert.deepEqual((await changes(socket, { updated: ['a'] })).updated[0].value, { n: 7, tags: ['x'] });
    await db.call('set', { key: 'b', value: { n: 7 } });
    await changes(socket, { added: ['b'] });
    await db.call('cache', { key: 'b', value: { n: 8 }, time: 60_000 });
    await changes(socket, { removed: ['b'] });
    await db.call('deleteAll');
    await changes(socket, { removed: ['a'] });
    await db.call('set', { key: 'a.n', value: 7 });
    await changes(socket, { added: ['a'] });
  });

  test('a document that expires is removed with no other write', async () => {
    const scope = server.scope();
    const socket = await connect(scope);
    await put(scope, 'brief', { n: 1 });
    await put(scope, 'lasting', { n: 2 });
    const replica = new Replica(socket, top(1));
    assert.deepEqual(ids(await replica.agrees(scope)), ['brief']);
    await put(scope, 'brief', { n: 1 }, { ttl_ms: 100 });
    await until(() => ids(replica.read())[0] === 'lasting');
  });

  test('a query outlives the making, dropping and remaking of its scope', async () => {
    const scope = server.scope();
    const socket = await connect(scope);
    await watch(socket, TASKS);
    await put(scope, 'a', {});
    const made = await changes(socket, { added: ['a'] });
    await scope.call('scope.drop');
    const dropped = await changes(socket, { removed: ['a'] });
    await put(scope, 'b', {});
    const remade = await changes(socket, { added: ['b'] });
    assert.ok(made.sequence < dropped.sequence && dropped.sequence < remade.sequence);
  });

  test('a new value is sent even if a dropped scope gives it the old revision', async () => {
    const scope = server.scope();
    const { namespace, partition } = scope;
    const replica = new Replica(await connect(scope), TASKS);
    const commands = await server.socket('/v1/commands');
    await ask(commands, { type: 'auth', token: TOKEN }, 'authenticated');
    for (let n = 0; n < 10; n++) {
      const payload = { ...TASKS, id: 'a', value: { n } };
      commands.send({ id: 'drop', namespace, partition, action: 'scope.drop', payload: {} });
      commands.send({ id: 'put', namespace, partition, action: 'document.put', payload });
      await commands.take(({ id }) => id === 'put');
      assert.deepEqual((await replica.agrees(scope))[0].value, { n });
    }
  });
});

describe('capabilities', () => {
  test('the filter holds under where and top N, and no other id shows', async () => {
    const scope = server.scope();
    await putAll(scope, 6, (n) => ({ n, owner: n % 2 ? 'me' : 'you' }));
    const everyone = await connect(scope);
    await watch(everyone, top(2));
    const socket = await connect(scope, { filter: { owner: 'me' } });
    const theirs = { ...TASKS, subscription: 'theirs', where: [{ field: 'owner', op: 'in', value: ['you'] }] };
    assert.deepEqual((await watch(socket, theirs)).documents, []);
    assert.deepEqual(ids((await watch(socket, top(2))).documents), ['d1', 'd3']);
    await put(scope, 'first', { n: -1, owner: 'you' });
    await scope.call('document.delete', { ...TASKS, id: 'd0' });
    await put(scope, 'd1', { n: 1, owner: 'you' });
    await changes(socket, { added: ['d5'], removed: ['d1'], order: ['d3', 'd5'] });
    await scope.call('collection.clear', TASKS);
    await changes(socket, { removed: ['d3', 'd5'], order: [] });
    await ping(socket);
  });

  test('nothing written or published after a revocation reaches the socket', async () => {
    const scope = server.scope();
    const speaker = await connect(scope);
    for (let n = 0; n < 20; n++) {
      const id = unique('user');
      const socket = await connect(scope, { id });
      await watch(socket, TASKS);
      await join(socket, 'room');
      await scope.call('auth.revoke', { id });
      speaker.send({ type: 'publish', topic: 'room' });
      await Promise.all([put(scope, 'a', { n }), ping(speaker)]);
      await until(() => socket.closed);
      assert.deepEqual(
        socket.inbox.map((frame) => frame.error?.code),
        ['unauthorized'],
      );
    }
  });

  test('a write that commits together with a revocation is not sent', async () => {
    const scope = server.scope();
    const { namespace, partition } = scope;
    const commands = await server.socket('/v1/commands');
    await ask(commands, { type: 'auth', token: TOKEN }, 'authenticated');
    for (let n = 0; n < 20; n++) {
      const id = unique('user');
      const socket = await connect(scope, { id });
      await watch(socket, { ...TASKS, id });
      commands.send({ id: 'revoke', namespace, partition, action: 'auth.revoke', payload: { id } });
      commands.send({ id: 'put', namespace, partition, action: 'document.put', payload: { ...TASKS, id, value: {} } });
      assert.equal((await next(socket, 'error')).error.code, 'unauthorized');
    }
  });
});

describe('bounds', () => {
  for (const [bound, code, fill, more] of [
    ['5,000 documents', 'overloaded', (scope) => putAll(scope, 5000, (n) => ({ n })), {}],
    [
      '4 MiB',
      'response_too_large',
      (scope) => Promise.all(times(8, (n) => put(scope, `d${n}`, { n, text: 'x'.repeat(500_000) }))),
      { text: 'x'.repeat(500_000) },
    ],
  ]) {
    test(`a result arrives whole up to ${bound}, and past that its query ends`, async () => {
      const scope = server.scope();
      await fill(scope);
      const { total } = await scope.call('document.query', { ...TASKS, limit: 0 });
      const [named, unnamed] = [await connect(scope), await connect(scope)];
      assert.equal((await watch(named, { ...TASKS, subscription: 'all' })).documents.length, total);
      await watch(unnamed, TASKS);
      await put(scope, 'more', more);

      const { error, subscription } = await next(named, 'error');
      assert.deepEqual([error.code, subscription], [code, 'all']);
      assert.equal((await next(unnamed, 'error')).error.code, code);
      await until(() => unnamed.closed);
      assert.equal(await refusal(named, { type: 'subscribe', ...TASKS }), code);
      assert.equal((await watch(named, top(3, 'desc'))).documents.length, 3);
    });
  }

  test('equal queries are held once, though copies of them would not fit the heap', async () => {
    const scope = server.scope();
    const query = JSON.stringify({ type: 'subscribe', ...TASKS, filter: { text: 'x'.repeat(1_000_000) } });
    for (const socket of await Promise.all(times(4, () => connect(scope)))) {
      for (let n = 0; n < 100; n++) await ask(socket, `{"subscription":"s${n}",${query.slice(1)}`, 'snapshot');
    }
    assert.equal(await metric('live_queries'), 1);
  });
});

describe('slow sockets', () => {
  test('one that stops reading gets gaps, while another gets all of 200 MB', async () => {
    const scope = server.scope();
    const [reader, publisher] = [await connect(scope), await connect(scope)];
    await join(reader, 'room');
    const slow = await stalled(scope, [
      { type: 'channel', topic: 'room' },
      { type: 'presence', topic: 'room' },
    ]);
    await reader.take('presence');
    const count = 2000;
    const payload = 'x'.repeat(100_000);
    let peak = 0;
    for (let sent = 0; sent < count; sent += 20) {
      times(20, (n) => publisher.send({ type: 'publish', topic: 'room', correlation_id: sent + n, payload }));
      for (let n = 0; n < 20; n++) assert.equal((await reader.take('publish')).correlation_id, sent + n);
      peak = Math.max(peak, (await metric('realtime_backlog_bytes')) + (await metric('transit_bytes')));
    }
    assert.ok(peak > MIB && peak < 32 * MIB, `${peak} bytes waited`);

    slow.resume();
    const of = (type) => slow.inbox.filter((frame) => frame.type === type);
    const dropped = () => of('gap').reduce((sum, gap) => sum + gap.dropped, 0);
    await until(() => dropped() > 0 && dropped() + of('publish').length >= count);
    const heard = of('publish').map((frame) => frame.correlation_id);
    assert.ok(heard.every((n, at) => at === 0 || n > heard[at - 1]));
  });

  test('one that falls behind its live query is told to start again, and another misses nothing', async () => {
    const scope = server.scope();
    const reader = await connect(scope);
    await join(reader, 'room');
    const slow = await stalled(scope, [
      { type: 'subscribe', ...TASKS },
      { type: 'presence', topic: 'room' },
    ]);
    await reader.take('presence');
    await join(reader, 'lobby');
    await watch(reader, TASKS);
    for (let n = 0; n < 60; n++) {
      await put(scope, 'a', { n, text: 'x'.repeat(500_000) });
      await changes(reader, n === 0 ? { added: ['a'] } : { updated: ['a'] });
    }
    slow.resume();
    await until(() => slow.closeCode);
    const { error, resnapshot_required } = slow.inbox.pop();
    assert.deepEqual([error.code, resnapshot_required], ['overloaded', true]);
    const seen = slow.inbox.slice(2).map(({ added, updated }) => [...added, ...updated][0].value.n);
    assert.deepEqual(seen, [...seen.keys()]);
  });

  test('a snapshot larger than the send buffer waits for its reader', async () => {
    const scope = server.scope();
    await Promise.all(times(8, (n) => put(scope, `d${n}`, { text: 'é'.repeat(250_000) })));
    const queries = times(3, (n) => ({ type: 'subscribe', ...TASKS, subscription: `s${n}` }));
    const slow = await stalled(scope, [...queries, { type: 'ping' }]);
    await until(async () => (await metric('realtime_backlog_bytes')) > MIB);
    slow.resume();
    await until(() => slow.inbox.at(-1)?.type === 'pong');
    const { documents } = await scope.call('document.query', TASKS);
    assert.deepEqual(
      slow.inbox.slice(1, -1).map((frame) => frame.documents),
      times(3, () => documents),
    );
  });

  test('snapshots that nobody reads end no running query', async () => {
    const scope = server.scope();
    await Promise.all(times(8, (n) => put(scope, `d${n}`, { text: 'x'.repeat(500_000) })));
    const reader = await connect(scope);
    await watch(reader, TASKS);
    const queries = times(3, (n) => ({ type: 'subscribe', ...TASKS, subscription: `s${n}` }));
    for (let n = 0; n < 45; n++) {
      await stalled(scope, queries);
      await put(scope, 'small', { n });
      await changes(reader, n === 0 ? { added: ['small'] } : { updated: ['small'] });
    }
    assert.ok((await metric('realtime_backlog_bytes')) < 128 * MIB);
  });
});

test('SIGTERM closes open sockets, a stalled one too, and logs no error', async () => {
  const scope = server.scope();
  await Promise.all(times(8, (n) => put(scope, `d${n}`, { text: 'x'.repeat(500_000) })));
  await stalled(
    scope,
    times(3, () => ({ type: 'subscribe', ...TASKS })),
  );
  const socket = await stalled(scope, [
    { type: 'subscribe', ...TASKS, id: 'absent' },
    { type: 'channel', topic: 'room' },
    { type: 'presence', topic: 'room' },
  ]);
  socket.resume();
  await until(() => socket.inbox.at(-1)?.type === 'presence');
  await until(async () => (await metric('realtime_backlog_bytes')) > MIB);
  await server.restart('SIGTERM');
  assert.equal(socket.closeCode, 1001);
  assert.doesNotMatch(server.output, /ERROR|Exception/);
});
