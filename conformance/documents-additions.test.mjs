// What Skerry adds to the two document protocols, and that they are one store: docs/commands.md, docs/paths.md.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { after, before, describe, test } from 'node:test';
import { LAUNCHER, Server, TOKEN, sleep, unique } from './harness.mjs';

let server;
before(async () => (server = await Server.start()));
after(() => server?.stop());

const HOME = { namespace: 'app', partition: 'default' };
const collection = 'c';
const step = (action, payload) => ({ action, payload });
const code = async (attempt) => (await attempt).error?.code;
const ids = async (db, fields) =>
  (await db.call('document.query', { collection, ...fields })).documents.map((d) => d.id);

async function holding(values) {
  const db = server.scope();
  const puts = Object.entries(values).map(([id, value]) => step('document.put', { collection, id, value }));
  for (let at = 0; at < puts.length; at += 1000) await db.call('transaction', { commands: puts.slice(at, at + 1000) });
  return db;
}

/** Sends a payload exactly as spelt. */
function spelt({ namespace, partition }, action, payload, headers) {
  const body = `{"namespace":"${namespace}","partition":"${partition}","action":"${action}","payload":${payload}}`;
  return server.request('POST', '/v1/command', { body, headers: { 'content-type': 'application/json', ...headers } });
}

describe('one store', () => {
  test('a path write raises the revision, keeps indexes and leaves an event; a put shows in a path get', async () => {
    const [home, paths] = [server.scope(HOME), await server.paths()];
    const at = { collection: paths.table, id: 'a' };
    await home.call('index.create', { collection: paths.table, name: 'u', fields: ['u'], unique: true });
    await home.call('document.put', { ...at, value: { u: 1 } });
    assert.equal(await paths.call('get', { key: 'a.u' }), 1);
    const { event_sequence } = await home.call('scope.stats');
    await paths.call('add', { key: 'a.u' });
    const { documents } = await home.call('document.query', { collection: paths.table, filter: { u: 2 } });
    assert.deepEqual(documents, [{ id: 'a', revision: 2, value: { u: 2 } }]);
    assert.equal((await paths.attempt('set', { key: 'b.u', value: 2 })).error, 'unique index violated');
    await paths.call('deleteAll');
    const { events } = await home.call('event.read', { after: event_sequence });
    assert.deepEqual(
      events.map((event) => event.kind),
      ['document.patch', 'collection.cleared'],
    );
    assert.deepEqual(events[0].data, { id: 'a', revision: 2, paths: [['u']] });
  });

  test('all streams a table larger than any buffer', async () => {
    const paths = await server.paths();
    const value = 'x'.repeat(200_000);
    for (let i = 0; i < 100; i++) await paths.call('set', { key: `k${i}`, value });
    const rows = await paths.call('all');
    assert.equal(rows.filter((row) => row.value === value).length, 100);
  });

  test('large answers to a pipeline all arrive, and a large deep value is stored', async () => {
    const paths = await server.paths();
    await paths.call('set', { key: 'list', value: Array(3000).fill('x'.repeat(1000)) });
    const push = async () => (await paths.call('push', { key: 'list', returnValue: true })).value.length;
    assert.equal((await Promise.all(Array.from({ length: 100 }, push))).at(-1), 3100);
    const value = JSON.parse(`${'['.repeat(120)}"${'x'.repeat(8 << 20)}"${']'.repeat(120)}`);
    await paths.call('set', { key: 'deep', value });
    assert.ok(JSON.stringify(await paths.call('get', { key: 'deep' })) === JSON.stringify(value));
  });

  test('a socket that has not logged in may send only a little, and wrong passwords lock nobody out', async () => {
    const stranger = await server.socket('/');
    for (let i = 0; i < 50; i++) stranger.send({ id: `${i}`, operation: 'login', login: 'admin', password: 'no' });
    await server.paths();
    await stranger.take((packet) => packet.id === '49');
    stranger.send(' '.repeat(300_000));
    await assert.rejects(stranger.take('response'), /closed/);
  });
});

describe('traps', () => {
  test('long numbers and the strings that look like them keep every digit, through both doors and a crash', async () => {
    let paths = await server.paths();
    const { table, sessionId } = paths;
    const value = '{"n":9007199254740993,"s":"9007199254740993"}';
    paths.socket.send(
      `{"id":"x","operation":"set","sessionId":"${sessionId}","table":"${table}","key":"a","value":${value}}`,
    );
    await paths.socket.take();
    await spelt(HOME, 'document.put', `{"collection":"${table}","id":"b","value":${value}}`);
    await server.restart();
    paths = await server.paths({ table });
    for (const id of ['a', 'b']) {
      await paths.call('get', { key: id });
      assert.ok(paths.socket.lastText.includes(value));
      assert.ok((await spelt(HOME, 'document.get', `{"collection":"${table}","id":"${id}"}`)).text.includes(value));
    }
  });

  test('7.0 matches 7 and never "7", with and without an index', async () => {
    const db = server.scope();
    await spelt(db, 'document.put', '{"collection":"c","id":"a","value":{"n":7.0}}');
    for (const indexed of [false, true]) {
      if (indexed) await db.call('index.create', { collection, name: 'n', fields: ['n'] });
      assert.deepEqual([await ids(db, { filter: { n: 7 } }), await ids(db, { filter: { n: '7' } })], [['a'], []]);
    }
  });

  test('NUL is kept in values, names and keys', async () => {
    let paths = await server.paths();
    await paths.call('set', { key: 'a', value: 1 });
    await paths.call('set', { key: 'a\0b.a\0b', value: 'a\0b' });
    await server.restart();
    paths = await server.paths({ table: paths.table });
    assert.deepEqual(await paths.call('all'), [
      { id: 'a', value: 1 },
      { id: 'a\0b', value: { 'a\0b': 'a\0b' } },
    ]);
  });

  test('half a surrogate pair is refused as a key, a name and a value', async () => {
    const paths = await server.paths();
    for (const [id, value] of [
      ['\\ud83d', '{}'],
      ['?', '{"\\ud83d":1}'],
      ['?', '{"a":"\\ud83d"}'],
    ]) {
      const put = await spelt(HOME, 'document.put', `{"collection":"${paths.table}","id":"${id}","value":${value}}`);
      assert.equal(put.status, 400);
      paths.socket.send(
        `{"id":"x","operation":"set","sessionId":"${paths.sessionId}","table":"${paths.table}","key":"${id}","value":${value}}`,
      );
      assert.match((await paths.socket.take()).error, /^Invalid JSON: /);
    }
    assert.deepEqual(await paths.call('all'), []);
  });

  test('a write starts from nothing once the time is up', async () => {
    const paths = await server.paths();
    await paths.call('cache', { key: 'n', value: 5, time: 50 });
    await paths.call('cache', { key: 't.a', value: 1, time: 50 });
    await sleep(100);
    assert.equal((await paths.call('add', { key: 'n' })).value, 1);
    await paths.call('set', { key: 't.b', value: 2 });
    assert.deepEqual(await paths.call('get', { key: 't' }), { b: 2 });
  });
});

describe('patches', () => {
  const patch = (id, ...ops) => ({ collection, id, ops });

  test('operations apply in order, and integers add exactly', async () => {
    const db = server.scope();
    const ops = [
      { op: 'add', path: 'n', value: 2 },
      { op: 'push', path: ['a.b'], value: 1 },
      { op: 'push', path: ['a.b'], value: 2 },
      { op: 'pull', path: ['a.b'], value: 1 },
      { op: 'set', path: 'x.y', value: true },
      { op: 'delete', path: 'x.y' },
    ];
    assert.deepEqual((await db.call('document.patch', patch('a', ...ops))).results, [2, null, null, null, null, null]);
    assert.deepEqual((await db.call('document.get', { collection, id: 'a' })).value, { 'a.b': [2], n: 2, x: {} });
    assert.deepEqual((await db.call('document.get', { collection, id: 'a', path: ['a.b'] })).value, [2]);
    const add = (value) =>
      spelt(db, 'document.patch', `{"collection":"c","id":"a","ops":[{"op":"add","path":"n","value":${value}}]}`);
    assert.match((await add('9007199254740993')).text, /\[9007199254740995\]/);
    assert.equal((await add('9223372036854775807')).json.error.code, 'invalid_argument');
    assert.equal(
      await code(db.attempt('document.patch', patch('a', { op: 'set', path: 'n.a.b', value: 1 }))),
      'wrong_type',
    );
    assert.equal(
      await code(db.attempt('document.patch', patch('a', { op: 'add', path: 'n', mni: 0 }))),
      'invalid_argument',
    );
  });

  test('transfers with a minimum never overdraw', async () => {
    const db = await holding({ from: { n: 10 }, to: { n: 0 } });
    const commands = [
      step('document.patch', patch('to', { op: 'add', path: 'n', value: 3 })),
      step('document.patch', patch('from', { op: 'add', path: 'n', value: -3, min: 0 })),
    ];
    await Promise.all(Array.from({ length: 10 }, () => db.attempt('transaction', { commands })));
    const { documents } = await db.call('document.query', { collection });
    assert.deepEqual(
      documents.map(({ value }) => value.n),
      [1, 9],
    );
  });

  test('a patch keeps the deadline, and a put clears it', async () => {
    const db = server.scope();
    const { expires_at_ms } = await db.call('document.put', { collection, id: 'a', value: {}, ttl_ms: 60_000 });
    await db.call('document.patch', patch('a', { op: 'add', path: 'n' }));
    assert.ok(expires_at_ms > Date.now());
    assert.equal((await db.call('document.get', { collection, id: 'a' })).expires_at_ms, expires_at_ms);
    assert.equal((await db.call('document.put', { collection, id: 'a', value: {} })).expires_at_ms, undefined);
  });
});

describe('queries', () => {
  test('each operator of where', async () => {
    const db = await holding({ a: { x: 1 }, b: { x: 2 }, c: { x: 'two' }, d: { x: [1] }, e: { x: null }, f: {} });
    for (const [op, value, expected] of [
      ['==', 1, 'a'],
      ['!=', 1, 'bcde'],
      ['<', 2, 'a'],
      ['<=', 2, 'ab'],
      ['>', 1, 'b'],
      ['>=', 't', 'c'],
      ['>', null, ''],
      ['in', [2, null], 'be'],
      ['contains', 1, 'd'],
      ['prefix', 'tw', 'c'],
      ['exists', true, 'abcde'],
      ['exists', false, 'f'],
    ]) {
      assert.equal((await ids(db, { where: [{ field: 'x', op, value }] })).join(''), expected, `${op} ${value}`);
    }
  });

  test('an index built in the background serves a range, a sort and cursors', async () => {
    const db = await holding(Object.fromEntries(Array.from({ length: 3000 }, (_, n) => [`d${n}`, { odd: n % 2, n }])));
    const definition = { collection, name: 'i', fields: ['odd', 'n'] };
    await Promise.all([1, 2].map(() => db.call('index.create', definition, { request_id: 'once' })));
    const query = {
      collection,
      filter: { odd: 1 },
      where: [{ field: 'n', op: '<', value: 8 }],
      sort: { field: 'n', direction: 'desc' },
      limit: 3,
    };
    assert.deepEqual(await db.call('document.explain', query), { index: 'i', sorted_by_index: true });
    const first = await db.call('document.query', { ...query, count: false });
    assert.deepEqual([first.documents.map(({ id }) => id), first.total], [['d7', 'd5', 'd3'], undefined]);
    assert.deepEqual(await ids(db, { ...query, after: first.next }), ['d1']);
    assert.equal(await code(db.attempt('document.query', { collection, after: first.next })), 'invalid_argument');
    assert.deepEqual(await db.call('index.drop', { collection, name: 'i' }), { dropped: true });
    assert.deepEqual(await db.call('document.explain', query), { index: null, sorted_by_index: false });
  });

  test('aggregates', async () => {
    const db = await holding({ a: { g: 'x', n: 0.1 }, b: { g: 'x', n: 0.2 }, c: { g: 'y', n: 'none' } });
    const values = Object.fromEntries(['sum', 'avg', 'max'].map((op) => [op, { op, field: 'n' }]));
    const { groups } = await db.call('document.aggregate', {
      collection,
      group_by: ['g'],
      values: { ...values, count: { op: 'count' } },
    });
    assert.deepEqual(groups, [
      { key: ['x'], values: { count: 2, sum: 0.3, avg: 0.15, max: 0.2 } },
      { key: ['y'], values: { count: 1, sum: 0, avg: null, max: 'none' } },
    ]);
  });

  test('a page over 4 MiB is refused, and a body over 1 MiB', async () => {
    const db = server.scope();
    const put = (id, size) => db.attempt('document.put', { collection, id, value: { text: 'x'.repeat(size) } });
    for (const id of 'abcde') await put(id, 1_000_000);
    assert.equal(await code(db.attempt('document.query', { collection })), 'response_too_large');
    assert.equal((await db.call('event.read')).events.length, 4);
    assert.equal(await code(put('f', 1 << 20)), 'request_too_large');
    assert.equal((await spelt(db, 'event.read', '{}', { 'content-type': 'text/plain' })).status, 415);
  });
});

describe('keys and the catalogue', () => {
  test('keys commit with documents, and are those of /v1/kv in the home scope', async () => {
    const [home, key] = [server.scope(HOME), unique()];
    const commands = [
      step('document.put', { collection: key, id: 'a', value: {} }),
      step('kv.put', { key, value: 'v', expected_version: 0 }),
    ];
    const { version } = (await home.call('transaction', { commands })).results[1];
    assert.equal(await code(home.attempt('transaction', { commands })), 'conflict');
    assert.equal((await home.call('document.get', { collection: key, id: 'a' })).revision, 1);
    assert.equal((await server.request('GET', `/v1/kv/${key}`)).headers.etag, `"${version}"`);
    assert.deepEqual(await home.call('kv.get', { key }), { key, value: 'v', version });
    assert.deepEqual(await home.call('kv.scan', { prefix: key }), { items: [{ key, value: 'v' }] });
    assert.deepEqual(await home.call('kv.delete', { key }), { deleted: true });
    assert.equal(await server.scope().call('kv.get', { key }), null);
  });

  test('collections and scopes are listed in pages, and a dropped scope starts afresh', async () => {
    const db = await holding({ a: {}, b: {} });
    await db.call('document.put', { collection: 'd', id: 'a', value: {} });
    const first = await db.call('collection.list', { limit: 1 });
    assert.deepEqual(first.collections, [{ name: 'c', documents: 2 }]);
    assert.deepEqual(await db.call('collection.list', { after: first.next }), {
      collections: [{ name: 'd', documents: 1 }],
    });
    const listed = async () =>
      (await db.call('scope.list', { limit: 1000 })).scopes.some((s) => s.partition === db.partition);
    assert.ok(await listed());
    await db.call('scope.drop');
    assert.deepEqual([await listed(), await ids(db), (await db.call('scope.stats')).logical_bytes], [false, [], 0]);
    assert.equal(await code(server.scope(HOME).attempt('scope.drop')), 'conflict');
  });
});

describe('repeats and limits', () => {
  test('a repeated scope.drop does not erase what was written since', async () => {
    const db = await holding({ a: {} });
    await db.call('scope.drop', {}, { request_id: 'once' });
    await db.call('document.put', { collection, id: 'b', value: {} });
    await db.call('scope.drop', {}, { request_id: 'once' });
    assert.deepEqual(await ids(db), ['b']);
  });

  test('the stored result of a transaction of reads counts against the quota', async () => {
    const db = await holding({ a: { text: 'x'.repeat(200_000) } });
    await db.call('scope.configure', { max_bytes: 1 << 20 });
    const commands = Array(10).fill(step('document.get', { collection, id: 'a' }));
    assert.equal(await code(db.attempt('transaction', { commands }, { request_id: 'r' })), 'quota_exceeded');
  });

  test('a sort on values too large to rank at once is still right', async () => {
    const db = server.scope();
    for (let n = 10; n < 70; n++) {
      await db.call('document.put', { collection, id: `${n}`, value: { s: `${99 - n}`.padEnd(900_000) } });
    }
    const query = { sort: { field: 's', direction: 'asc' }, offset: 57, projection: [] };
    assert.deepEqual(await ids(db, query), ['12', '11', '10']);
  });
});

describe('service tokens', () => {
  async function mint({ namespace, partition }, resources, permissions = ['read', 'write'], more = {}) {
    const body = {
      id: unique(),
      namespace,
      partition,
      resources,
      permissions,
      expires_at_ms: Date.now() + 60_000,
      ...more,
    };
    const { token } = (await server.request('POST', '/v1/service-tokens', { body })).json;
    return { id: body.id, token, ...server.scope({ namespace, partition, token }) };
  }

  test('each action needs its permission on its resource, in its own scope', async () => {
    const db = await holding({ a: {} });
    const at = { collection, id: 'a' };
    const patch = { ...at, ops: [{ op: 'add', path: 'n' }] };
    const [reader, writer] = [await mint(db, ['collection:c'], ['read']), await mint(db, ['*'], ['write'])];
    await reader.call('transaction', { commands: [step('document.get', at)] });
    await writer.call('document.put', { ...at, value: {} });
    for (const attempt of [
      reader.attempt('document.query', { collection: 'c2' }),
      reader.attempt('event.read'),
      reader.attempt('transaction', { commands: [step('document.get', at), step('document.delete', at)] }),
      reader.attempt('document.patch', patch),
      writer.attempt('document.patch', patch),
      writer.attempt('scope.drop'),
      writer.attempt('no.such'),
      server.scope({ token: reader.token }).attempt('document.get', at),
    ]) {
      assert.equal(await code(attempt), 'forbidden');
    }
  });

  test('a changed, expired or revoked token is refused, even after its scope is dropped', async () => {
    const db = server.scope();
    const [holder, brief] = [
      await mint(db, ['*']),
      await mint(db, ['*'], ['read'], { expires_at_ms: Date.now() + 300 }),
    ];
    const changed = server.scope({ ...db, token: holder.token.replace(/.{9}$/, 'A'.repeat(9)) });
    assert.equal((await server.request('POST', '/v1/service-tokens', { body: {}, token: holder.token })).status, 401);
    await holder.call('event.read');
    await db.call('auth.revoke', { id: holder.id });
    await db.call('scope.drop');
    await sleep(320);
    for (const client of [holder, brief, changed])
      assert.equal(await code(client.attempt('event.read')), 'unauthorized');
    assert.equal(await db.call('auth.is_revoked', { id: holder.id }), true);
  });

  test('kv: grants a prefix on /v1/kv', async () => {
    const { id, token } = await mint(HOME, ['kv:p/']);
    const status = async (method, path, body, as = token) =>
      (await server.request(method, path, { body, token: as })).status;
    const ops = (...keys) => ({ ops: keys.map((key) => ({ op: 'put', key })) });
    const allowed = [
      ['PUT', '/v1/kv/p/a', 'v'],
      ['POST', '/v1/kv', ops('p/b')],
      ['GET', '/v1/kv/p/a'],
      ['GET', '/v1/kv?prefix=p/'],
      ['GET', '/v1/kv?start=p/a&end=p0'],
    ];
    for (const request of allowed) assert.equal(await status(...request), 200, request[1]);
    for (const request of [
      ['PUT', '/v1/kv/p', 'v'],
      ['POST', '/v1/kv', ops('p/c', 'q')],
      ['GET', '/v1/kv/q'],
      ['GET', '/v1/kv?start=p/'],
      ['GET', '/v1/kv'],
      ['GET', '/v1/changes?from=head'],
    ]) {
      assert.equal(await status(...request), 403, request[1]);
    }
    assert.equal(await status('GET', '/v1/changes?from=head', undefined, (await mint(HOME, ['kv:'])).token), 200);
    assert.equal(await status('GET', '/v1/kv/p/a', undefined, (await mint(server.scope(), ['*'])).token), 403);
    await server.scope(HOME).call('auth.revoke', { id });
    for (const request of allowed) assert.equal(await status(...request), 401, request[1]);
  });
});

test('skerry call prints the result, or the error with a failing status', () => {
  const env = { ...process.env, SKERRY_URL: server.url, SKERRY_ADMIN_TOKEN: TOKEN };
  const call = (...args) => spawnSync(LAUNCHER, ['call', '--scope', 'cli/test', ...args], { env, encoding: 'utf8' });
  const put = call('document.put', '{"collection":"c","id":"a","value":{"n":1.50}}');
  assert.deepEqual([put.status, put.stdout], [0, '{"id":"a","revision":1,"value":{"n":1.50}}\n']);
  const missing = call('document.get', '{"collection":"c","id":"b"}');
  assert.deepEqual([missing.status, missing.stdout], [1, '']);
  assert.match(missing.stderr, /not_found/);
});

test('every action in the manual exists', async () => {
  const manual = ['commands', 'jobs', 'schedules', 'cache']
    .map((page) => readFileSync(new URL(`../docs/${page}.md`, import.meta.url), 'utf8'))
    .join('');
  const actions = [...manual.matchAll(/^\| `([a-z]+\.[a-z_]+)` \|/gm)].map((row) => row[1]);
  assert.ok(actions.length > 25);
  for (const action of actions) assert.notEqual(await code(server.scope().attempt(action)), 'unsupported', action);
});
