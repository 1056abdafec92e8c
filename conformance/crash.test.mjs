// What survives when the process is ended under load.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { Server, sleep, until } from './harness.mjs';

const WRITERS = 64;
const PARTS = ['a', 'b', 'c'];

let server;
before(async () => (server = await Server.start()));
after(() => server?.stop());

/** Rewrites its own three keys in one batch, with a rising number, until the server goes away. */
class Writer {
  sent = 0;
  acknowledged = 0;

  constructor(name) {
    this.name = name;
  }

  async run(headers, success) {
    for (;;) {
      const number = ++this.sent;
      const value = `${number}`.padEnd(number % 50 === 0 ? 20_000 : 200);
      const ops = PARTS.map((part) => ({ op: 'put', key: `${this.name}/${part}`, value }));
      const answer = await server.request('POST', '/v1/kv', { body: { ops }, headers }).catch(() => undefined);
      if (answer === undefined || answer.json.error === 'unavailable') return;
      assert.equal(answer.status, success, answer.text);
      this.acknowledged = number;
    }
  }

  async check(newestInFeed) {
    const { items } = (await server.request('GET', `/v1/kv?prefix=${this.name}/`)).json;
    const numbers = items.map((item) => Number(item.value));
    assert.deepEqual(
      numbers,
      PARTS.map(() => newestInFeed),
      `${this.name} is torn, or differs from the feed`,
    );
    assert.ok(newestInFeed >= this.acknowledged, `${this.name} lost write ${this.acknowledged}`);
  }
}

const writers = Array.from({ length: WRITERS }, (_, i) => new Writer(`w${i}`));
const followed = { cursor: 'oldest', sequence: 0, newest: new Map() };

async function followFeed() {
  for (let caughtUp = false; !caughtUp;) {
    const page = (await server.request('GET', `/v1/changes?from=${followed.cursor}`)).json;
    for (const { sequence, key, value } of page.changes) {
      const [name, part] = key.split('/');
      assert.equal(part, PARTS[followed.sequence % PARTS.length], 'the feed holds part of a batch');
      assert.equal(sequence, ++followed.sequence);
      followed.newest.set(name, Number(value));
    }
    [followed.cursor, caughtUp] = [page.next, page.caught_up];
  }
}

async function endUnderLoad(signal, delayMs, headers, success) {
  const before = writers.map((writer) => writer.sent);
  const running = Promise.all(writers.map((writer) => writer.run(headers, success)));
  await until(() => writers.every((writer, i) => writer.acknowledged > before[i]), 30_000);
  await sleep(delayMs);
  await server.kill(signal);
  await running;
  await server.launch();
  await followFeed();
  for (const writer of writers) await writer.check(followed.newest.get(writer.name));
}

test('SIGKILL under 64 writers, again and again, loses nothing acknowledged and tears no batch', async () => {
  for (let round = 0; round < 10; round++) await endUnderLoad('SIGKILL', (round * 137) % 500, {}, 200);
});

test('SIGTERM commits even what was only accepted', async () => {
  for (let round = 0; round < 3; round++) await endUnderLoad('SIGTERM', 100, { prefer: 'respond-async' }, 202);
});

test('a key whose time runs out while the server is down is absent', async () => {
  await server.request('PUT', '/v1/kv/brief?ttl=2s', { body: 'v' });
  await sleep(1000);
  await server.kill();
  await sleep(1100);
  await server.launch();
  assert.equal((await server.request('GET', '/v1/kv/brief')).status, 404);
});
