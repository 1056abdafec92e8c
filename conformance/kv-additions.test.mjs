// What Skerry adds to the key-value API, and what the feed's settings change: docs/keys.md.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { after, before, describe, test } from 'node:test';
import { Server, TOKEN, sleep, unique, until } from './harness.mjs';

let server;
before(async () => (server = await Server.start()));
after(() => server?.stop());

const put = (key, body, headers) => server.request('PUT', `/v1/kv/${key}`, { body, headers });
const remove = (key, headers) => server.request('DELETE', `/v1/kv/${key}`, { headers });
const get = (key, headers) => server.request('GET', `/v1/kv/${key}`, { headers });
const batch = (ops, headers) => server.request('POST', '/v1/kv', { body: { ops }, headers });
const scan = (query) => server.request('GET', `/v1/kv?${query}`);
const feed = (query, from = server) => from.request('GET', `/v1/changes?${query}`);
const head = async () => (await feed('from=head')).json.next;
const outcome = (response) => `${response.status} ${response.json.error}`;

/** Sends the text, ends the sending side, and resolves to all that comes back. */
async function exchange(text) {
  const socket = net.connect(server.port, '127.0.0.1').setEncoding('latin1');
  let received = '';
  socket.on('data', (data) => (received += data)).end(text);
  await once(socket, 'close');
  return received;
}

describe('compare and set', () => {
  test("a put and a read give the same ETag, which is the change's sequence", async () => {
    const [key, from] = [unique(), await head()];
    const { etag } = (await put(key, 'v')).headers;
    assert.equal(etag, `"${(await feed(`from=${from}`)).json.changes[0].sequence}"`);
    assert.equal((await get(key)).headers.etag, etag);
    assert.equal((await put(key, 'v', { prefer: 'respond-async' })).headers.etag, undefined);
  });

  test('If-Match lets a put or a delete through at that version only', async () => {
    const key = unique();
    const stale = (await put(key, 'one')).headers.etag;
    const current = (await put(key, 'two', { 'if-match': stale })).headers.etag;
    const from = await head();
    for (const tag of [stale, `W/${current}`, current.replace('"', '"0'), '"other"']) {
      assert.equal(outcome(await put(key, 'three', { 'if-match': tag })), '412 precondition_failed');
      assert.equal(outcome(await remove(key, { 'if-match': tag })), '412 precondition_failed');
    }
    assert.deepEqual((await feed(`from=${from}`)).json.changes, []);
    assert.equal((await remove(key, { 'if-match': `${stale}, ${current}` })).status, 200);
    assert.equal((await put(key, 'four', { 'if-match': '*' })).status, 412);
  });

  test('of many racers with If-None-Match: *, one creates the key', async () => {
    const key = unique();
    const answers = await Promise.all(Array.from({ length: 30 }, (_, i) => put(key, `${i}`, { 'if-none-match': '*' })));
    const statuses = answers.map((answer) => answer.status);
    assert.deepEqual(statuses.toSorted(), [200, ...Array(29).fill(412)]);
    assert.equal((await get(key)).text, `${statuses.indexOf(200)}`);
  });

  test('concurrent read-modify-write loops lose no update', async () => {
    const key = unique();
    await put(key, '0');
    const increment = async () => {
      for (;;) {
        const { text, headers } = await get(key);
        if ((await put(key, `${Number(text) + 1}`, { 'if-match': headers.etag })).status === 200) return;
      }
    };
    await Promise.all(Array.from({ length: 30 }, increment));
    assert.equal((await get(key)).text, '30');
  });

  test('If-None-Match on a read gives 304 until the key changes', async () => {
    const key = unique();
    const { etag } = (await put(key, 'v')).headers;
    const unchanged = await get(key, { 'if-none-match': `W/${etag}` });
    assert.deepEqual([unchanged.status, unchanged.text, unchanged.headers.etag], [304, '', etag]);
    assert.ok(unchanged.headers['isledb-revision']);
    await put(key, 'v');
    assert.equal((await get(key, { 'if-none-match': etag })).status, 200);
  });

  test('a condition that cannot be honoured is refused, never ignored', async () => {
    const key = unique();
    for (const tag of ['42', '', '"1" 2', '"1', '*, "1"']) {
      assert.equal(outcome(await put(key, 'v', { 'if-match': tag })), '400 bad_request', tag);
    }
    assert.equal(outcome(await batch([{ op: 'put', key }], { 'if-none-match': '*' })), '400 bad_request');
    assert.equal((await get(key)).status, 404);
  });
});

describe('Idempotency-Key', () => {
  test('a repeat gets the first answer and writes nothing, even after a crash', async () => {
    const [key, from, headers] = [unique(), await head(), { 'idempotency-key': unique(), 'if-none-match': '*' }];
    const answers = await Promise.all(Array.from({ length: 10 }, () => put(key, 'first', headers)));
    await put(key, 'second');
    await server.restart();
    answers.push(await put(key, 'first', headers));
    assert.equal(new Set(answers.map((answer) => `${answer.status} ${answer.text} ${answer.headers.etag}`)).size, 1);
    const values = (await feed(`from=${from}`)).json.changes.map((change) => change.value);
    assert.deepEqual(values, ['first', 'second']);
  });

  test('reuse with other content is 409 conflict', async () => {
    const [key, headers] = [unique(), { 'idempotency-key': unique() }];
    await put(key, 'v', headers);
    for (const answer of [
      await put(key, 'w', headers),
      await put(`${key}?ttl=1h`, 'v', headers),
      await put(key, 'v', { ...headers, 'if-match': '*' }),
      await remove(key, headers),
      await batch([{ op: 'put', key: unique(), value: 'v' }], headers),
    ]) {
      assert.equal(outcome(answer), '409 conflict');
    }
  });

  test('a refused write does not use its key up', async () => {
    const [key, headers] = [unique(), { 'idempotency-key': unique() }];
    assert.equal((await put(key, 'v', { ...headers, 'if-match': '*' })).status, 412);
    assert.equal((await put(key, 'v', headers)).status, 200);
    assert.equal(outcome(await put(key, 'v', { 'idempotency-key': 'k'.repeat(257) })), '400 bad_request');
  });
});

describe('scans', () => {
  test('reverse pages backwards, and its token does not serve a forward scan', async () => {
    const p = unique();
    await batch(['a', 'b', 'c'].map((tail) => ({ op: 'put', key: p + tail, value: tail })));
    const first = (await scan(`prefix=${p}&reverse=true&limit=2`)).json;
    const second = (await scan(`prefix=${p}&reverse=true&page=${first.next_page}`)).json;
    assert.equal([...first.items, ...second.items].map((item) => item.value).join(''), 'cba');
    assert.equal(outcome(await scan(`prefix=${p}&page=${first.next_page}`)), '400 bad_request');
    assert.equal(outcome(await scan('reverse=yes')), '400 bad_request');
  });

  test('keys_only leaves values out of the items and of the page size; expires_at stays', async () => {
    const [p, from] = [unique(), await head()];
    await put(`${p}a?ttl=1h`, 'x'.repeat(1 << 20));
    await put(`${p}b`, 'x'.repeat(1 << 20));
    const { expires_at } = (await feed(`from=${from}`)).json.changes[0];
    assert.deepEqual((await scan(`prefix=${p}&keys_only=true`)).json, {
      items: [{ key: `${p}a`, expires_at }, { key: `${p}b` }],
    });
  });
});

describe('waiting', () => {
  test('a caught-up poll is held until a change commits', async () => {
    const [key, from] = [unique(), await head()];
    const polls = Array.from({ length: 300 }, () => feed(`from=${from}&wait=25s`));
    assert.equal(await Promise.race([...polls, sleep(300).then(() => 'held')]), 'held');
    await put(key, 'v');
    for (const { json } of await Promise.all(polls)) assert.equal(json.changes[0].key, key);
  });

  test('a poll that runs out of time gives back its cursor', async () => {
    const from = await head();
    assert.deepEqual((await feed('from=head&wait=50ms')).json, { changes: [], next: from, caught_up: true });
    for (const wait of ['61s', '-1s', '30']) {
      assert.equal(outcome(await feed(`from=head&wait=${wait}`)), '400 bad_request', wait);
    }
  });

  test('Isledb-Min-Revision waits for that revision, and then gives up', async () => {
    const key = unique();
    const revision = Number((await put(key, 'old')).json.revision);
    const at = (wanted) => get(key, { 'isledb-min-revision': `${wanted}` });
    assert.equal((await at(revision)).text, 'old');
    const [next, never] = [at(revision + 1), at(revision + 1_000_000)];
    await put(key, 'new');
    assert.equal((await next).text, 'new');
    assert.equal(outcome(await never), '503 unavailable');
    assert.equal(outcome(await at('soon')), '400 bad_request');
  });
});

describe('odd input', () => {
  test('half a surrogate pair is stored neither as ? nor as U+FFFD', async () => {
    for (const op of ['"key":"\\ud83d"', '"key":"?","value":"\\ud83d"']) {
      const answer = await server.request('POST', '/v1/kv', { body: `{"ops":[{"op":"put",${op}}]}` });
      assert.equal(outcome(answer), '400 bad_request');
    }
    for (const key of ['%3F', '%EF%BF%BD']) assert.equal((await get(key)).status, 404);
  });

  test('a body in UTF-16, deeply nested, or with a field twice is bad_request', async () => {
    const ops = '[{"op":"put","key":"a"}]';
    for (const body of [
      Buffer.from(`{"ops":${ops}}`, 'utf16le'),
      `{"ops":${'['.repeat(1_000_000)}`,
      `{"ops":${ops},"ops":${ops}}`,
      '{"ops":[{"op":"put","key":"a","key":"b"}]}',
    ]) {
      assert.equal(outcome(await server.request('POST', '/v1/kv', { body })), '400 bad_request');
    }
  });

  test('a head past 1 MiB, or of too many headers, is 431; one that is not HTTP is 400', async () => {
    const long = 'x'.repeat(600_000);
    for (const text of [`GET /${long}${long}`, `GET /${long} HTTP/1.1\r\nA: ${long}\r\n\r\n`]) {
      assert.match(await exchange(text), /^HTTP\/1\.1 431 .*"too_large"/s);
    }
    assert.match(await exchange(`GET / HTTP/1.1\r\n${'A: b\r\n'.repeat(300)}\r\n`), /^HTTP\/1\.1 431 /);
    assert.match(await exchange(`GET / HTTP/1.1\r\nA: b\r\n${' folded\r\n'.repeat(300)}\r\n`), /^HTTP\/1\.1 431 /);
    assert.match(await exchange('\r\nGET http://localhost/health HTTP/1.1\r\n\r\n'), /^HTTP\/1\.1 200 /);
    assert.match(await exchange('hello\r\n\r\n'), /^HTTP\/1\.1 400 .*"bad_request"/s);
  });

  test('a long pipeline is answered whole and in order after the client stops sending', async () => {
    const request = (method, body) =>
      `${method} /v1/kv/piped HTTP/1.1\r\nAuthorization: Bearer ${TOKEN}\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
    const values = Array.from({ length: 2000 }, (_, i) => `<${i}>`);
    const received = await exchange(values.map((value) => request('PUT', value) + request('GET', '')).join(''));
    assert.deepEqual(received.match(/<\d+>/g), values);
  });
});

describe("the feed's settings", () => {
  async function relaunch(own, ...args) {
    own.args = args;
    await own.restart('SIGTERM');
  }

  test('a feed that is turned on records from then, and can then be neither switched nor turned off', async (t) => {
    const own = await Server.start({ args: ['--feed', 'off'] });
    t.after(() => own.stop());
    const early = await own.request('PUT', '/v1/kv/early', { body: 'v' });
    assert.equal(outcome(await feed('from=oldest', own)), '404 change_feed_off');

    await relaunch(own, '--feed', 'keys');
    const late = await own.request('PUT', '/v1/kv/late?ttl=1h', { body: 'v' });
    assert.notEqual(late.headers.etag, early.headers.etag);
    await assert.rejects(relaunch(own, '--feed', 'values'), /cannot be changed to values/);
    await assert.rejects(relaunch(own, '--feed', 'off'), /cannot be changed to off/);

    await relaunch(own);
    const { changes } = (await feed('from=oldest', own)).json;
    assert.deepEqual(changes.map(Object.keys), [['sequence', 'revision', 'op', 'key', 'expires_at']]);
    assert.equal(changes[0].key, 'late');
  });

  test('a cursor behind the retention is 410, with a cursor to go on from', async (t) => {
    const own = await Server.start({ env: { SKERRY_FEED_RETENTION: '1s' } });
    t.after(() => own.stop());
    const from = (await feed('from=head', own)).json.next;
    await own.request('PUT', '/v1/kv/k', { body: 'v' });
    await until(async () => (await feed(`from=${from}`, own)).status === 410);
    const { error, oldest } = (await feed(`from=${from}`, own)).json;
    assert.equal(error, 'cursor_expired');
    assert.deepEqual((await feed(`from=${oldest}`, own)).json, { changes: [], next: oldest, caught_up: true });
    assert.equal((await own.request('GET', '/v1/kv/k')).text, 'v');
  });
});
