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

test('under SIGKILL and retries, transfers apply exactly once and every order has one job', async () => {
  const db = server.scope();
  const balances = Array(8).fill(0);
  const orders = [];
  let count = 0;
  const add = (account, value) => ({
    action: 'document.patch',
    payload: { collection: 'accounts', id: `${account}`, ops: [{ op: 'add', path: 'balance', value }] },
  });
  const transfer = (n) => {
    const [from, to] = [n % 8, (n * n + (n >> 3)) % 8];
    balances[from] -= n;
    balances[to] += n;
    return ['transaction', { commands: [add(from, -n), add(to, n)] }, { request_id: `${n}` }];
  };
  const order = (n) => {
    const id = `${n}`;
    orders.push(id);
    const document = { collection: 'orders', id, value: {}, expected_revision: 0 };
    return ['document.commit', { document, job: { id, queue: 'orders' } }, { request_id: id }];
  };
  const documents = async (collection) => (await db.call('document.query', { collection, limit: 1000 })).documents;
  const stored = async () =>
    Object.fromEntries((await documents('accounts')).map(({ id, value }) => [id, value.balance]));
  const counted = async () => [
    (await db.call('document.query', { collection: 'orders', limit: 0 })).total,
    (await db.call('queue.stats', { queue: 'orders' })).queues[0].counts.ready,
  ];

  /** Resolves to the command that got no answer, and the one before it, whose answer might as well have been lost. */
  async function sendUntilKilled() {
    for (let last = []; ;) {
      const n = ++count;
      const command = n % 3 ? transfer(n) : order(n);
      const answer = await db.attempt(...command).catch(() => undefined);
      if (answer === undefined) return [...last, command];
      assert.equal(answer.status, 200, JSON.stringify(answer));
      last = [command];
    }
  }

  for (let round = 0; round < 5; round++) {
    const enough = count + 300 + round * 37;
    const clients = Promise.all(Array.from({ length: 32 }, sendUntilKilled));
    await until(() => count > enough, 30_000);
    await server.kill();
    const doubtful = (await clients).flat();
    await server.launch();

    assert.equal(
      Object.values(await stored()).reduce((sum, balance) => sum + balance),
      0,
      'a transfer is torn',
    );
    assert.equal(...(await counted()), 'an order and its job are apart');
    await Promise.all(doubtful.map((command) => db.call(...command)));
    assert.deepEqual(await stored(), { ...balances });
    assert.deepEqual(await counted(), [orders.length, orders.length]);
  }

  const jobs = [];
  await until(async () => {
    const page = await db.call('job.list', { after: jobs.at(-1)?.sequence ?? 0, limit: 1000 });
    jobs.push(...page.jobs);
    return page.jobs.length === 0;
  });
  assert.deepEqual(jobs.map(({ id }) => id).sort(), orders.sort());
});
