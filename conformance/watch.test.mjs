// `skerry watch`, run as a user would run it.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { after, afterEach, before, test } from 'node:test';
import { freePort, LAUNCHER, Server, TOKEN, unique, until } from './harness.mjs';

const PATIENCE_MS = 30_000;
const children = [];
let server;

before(async () => (server = await Server.start()));
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));
after(() => server.stop());

class Watcher {
  stdout = '';
  stderr = '';
  #taken = 0;

  constructor(args, { url = server.url, token = TOKEN } = {}) {
    this.child = spawn(LAUNCHER, ['watch', '--url', url, ...args], {
      env: { ...process.env, SKERRY_ADMIN_TOKEN: token },
    });
    children.push(this.child);
    this.child.stdout.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.status = once(this.child, 'close').then(([status]) => status);
  }

  /** The next lines of output, parsed. */
  async take(count = 1) {
    const lines = await until(() => {
      const unread = this.stdout.split('\n').slice(this.#taken, -1);
      assert.ok(unread.length >= count, `got ${unread.length} of ${count} lines; ${this.stderr}`);
      return unread.slice(0, count);
    }, PATIENCE_MS);
    this.#taken += count;
    return lines.map((line) => JSON.parse(line));
  }

  /** Checks the next lines, each given as its change and what it names. */
  async expect(...expected) {
    const lines = await this.take(expected.length);
    assert.deepEqual(
      lines.map(({ change, id, ids, key }) => `${change} ${id ?? ids ?? key}`),
      expected,
    );
  }

  says(pattern) {
    return until(() => pattern.test(this.stderr), PATIENCE_MS);
  }
}

function notes() {
  const { namespace, partition, call } = server.scope();
  const collection = 'notes';
  return {
    call,
    put: (id, value) => call('document.put', { collection, id, value }),
    remove: (id) => call('document.delete', { collection, id }),
    watch: (...args) => new Watcher([collection, '--scope', `${namespace}/${partition}`, ...args]),
  };
}

const putKey = (key, body) => server.request('PUT', `/v1/kv/${key}`, { body });

test('prints the current documents, then each change that meets the filter', async () => {
  const { put, remove, watch } = notes();
  await put('a', { tag: 'x', stars: 3 });
  await put('b', { tag: 'y', stars: 3 });
  const watcher = watch('--filter', '{"tag":"x"}', '--where', '[{"field":"stars","op":">","value":2}]');
  assert.deepEqual(await watcher.take(), [{ change: 'current', id: 'a', revision: 1, value: { tag: 'x', stars: 3 } }]);
  await put('c', { tag: 'x', stars: 1 });
  await put('b', { tag: 'x', stars: 4 });
  await watcher.expect('added b');
  await put('a', { tag: 'x', stars: 5 });
  await watcher.expect('updated a');
  await remove('b');
  await watcher.expect('removed b');
});

test('--sort and --limit follow a top N, and --id one document', async () => {
  const { put, watch } = notes();
  await Promise.all([put('a', { stars: 1 }), put('b', { stars: 2 }), put('c', { stars: 3 })]);
  const top = watch('--sort', 'stars:desc', '--limit', '2');
  const one = watch('--id', 'a');
  await top.expect('current c', 'current b');
  await one.expect('current a');
  await put('a', { stars: 9 });
  await top.expect('added a', 'removed b', 'order a,c');
  await one.expect('updated a');
});

test('a collection that outgrows a live query is followed through the event log', async () => {
  const { call, put, watch } = notes();
  const value = { open: true, text: 'x'.repeat(900_000) };
  await put('a', value);
  const early = watch('--filter', '{"open":true}');
  await early.expect('current a');
  for (const id of 'bcde') await put(id, value);
  await early.expect('added b', 'added c', 'added d', 'added e');
  const late = watch('--filter', '{"open":true}');
  await late.expect(...[...'abcde'].map((id) => `current ${id}`));
  const both = (...lines) => Promise.all([early, late].map((watcher) => watcher.expect(...lines)));
  await Promise.all([early.says(/event log/), late.says(/event log/)]);

  await server.restart();
  await put('shut', { open: false });
  await call('document.patch', { collection: 'notes', id: 'a', ops: [{ op: 'set', path: 'text', value: '' }] });
  await both('updated a');
  await put('b', { open: false });
  await both('removed b');
  await call('collection.clear', { collection: 'notes' });
  await both('removed a', 'removed c', 'removed d', 'removed e');
});

test('a collection of too many documents is printed in full, then followed', async () => {
  const { call, remove, watch } = notes();
  for (let batch = 0; batch < 6; batch++) {
    const commands = Array.from({ length: 1000 }, (_, n) => ({
      action: 'document.put',
      payload: { collection: 'notes', id: `${batch}-${n}`, value: {} },
    }));
    await call('transaction', { commands });
  }
  const watcher = watch();
  await watcher.says(/event log/);
  assert.equal(new Set((await watcher.take(6000)).map(({ id }) => id)).size, 6000);
  await remove('3-3');
  await watcher.expect('removed 3-3');
});

test('--keys follows the feed from its head, or from the oldest change', async () => {
  const prefix = unique();
  await putKey(`${prefix}/old`, '1');
  const head = new Watcher(['--keys', '--prefix', prefix]);
  const oldest = new Watcher(['--keys', '--prefix', prefix, '--from', 'oldest']);
  await head.says(/following/);
  await putKey('elsewhere', '2');
  await putKey(`${prefix}/new`, Buffer.from([0xff]));
  await server.request('DELETE', `/v1/kv/${prefix}/old`);
  assert.equal((await head.take())[0].value_base64, '/w==');
  await oldest.expect(`put ${prefix}/old`, `put ${prefix}/new`, `delete ${prefix}/old`);
});

for (const signal of ['SIGKILL', 'SIGTERM']) {
  test(`goes on after ${signal} and a restart, and repeats nothing`, async () => {
    const { put, watch } = notes();
    const key = unique();
    await Promise.all([put('a', {}), putKey(`${key}1`, '')]);
    const documents = watch();
    const keys = new Watcher(['--keys', '--prefix', key, '--from', 'oldest']);
    await Promise.all([documents.expect('current a'), keys.expect(`put ${key}1`)]);
    await server.restart(signal);
    await Promise.all([put('b', {}), putKey(`${key}2`, '')]);
    await Promise.all([documents.expect('added b'), keys.expect(`put ${key}2`)]);
    assert.equal(documents.stderr, '');
  });
}

test('stored text cannot steer the terminal, numbers keep their digits, and a closed pipe ends it quietly', async () => {
  const { namespace, partition, call } = server.scope();
  const text = '\u001b[2J\u009b2J\u007f\u202e\u{e0041}é';
  const envelope = {
    namespace,
    partition,
    action: 'document.put',
    payload: { collection: 'c', id: 'a', value: { [text]: text, n: 0 } },
  };
  const body = JSON.stringify(envelope).replace('"n":0', '"n":12345678901234567890.10');
  await server.request('POST', '/v1/command', { body, headers: { 'content-type': 'application/json' } });
  const watcher = new Watcher(['c', '--scope', `${namespace}/${partition}`]);
  assert.equal((await watcher.take())[0].value[text], text);
  assert.match(watcher.stdout, /^[ -~é]+\n$/);
  assert.match(watcher.stdout, /"n":12345678901234567890\.10\b/);

  watcher.child.stdout.destroy();
  await call('document.put', { collection: 'c', id: 'b', value: {} });
  assert.deepEqual([await watcher.status, watcher.stderr], [0, '']);
});

test('help names its options, and a variable in an argument stays as typed', async () => {
  for (const args of [['--help'], ['watch', '-h']]) {
    const help = execFileSync(LAUNCHER, args, { encoding: 'utf8' });
    assert.match(help, /^Usage: skerry (watch )?\[-hV\]/);
    assert.doesNotMatch(help, /\$\{/);
  }
  const { put, watch } = notes();
  await put('${sys:user.home}', {});
  await watch('--id', '${sys:user.home}').expect('current ${sys:user.home}');
});

test('a mistake is explained in a line', async () => {
  const nowhere = { url: `http://127.0.0.1:${await freePort()}` };
  const cases = [
    { args: [], status: 2, message: /name a collection/ },
    { args: ['c', '--keys'], status: 2, message: /takes no collection/ },
    { args: ['--keys', '--scope', 'a/b'], status: 2, message: /home scope/ },
    { args: ['c', '--sort', 'n'], status: 2, message: /come together/ },
    { args: ['c', '--filter', '{'], status: 2, message: /JSON object/ },
    { args: ['c', '--where', '[{"field":"n","op":"~","value":1}]'], status: 1, message: /invalid_argument/ },
    { args: ['c'], options: { token: 'wrong' }, status: 1, message: /unauthorized/ },
    { args: ['c'], options: nowhere, status: 1, message: /no server answers/ },
    { args: ['--keys', '--from', 'oldest'], options: nowhere, status: 1, message: /no server answers/ },
  ];
  for (const { args, options, status, message } of cases) {
    const watcher = new Watcher(args, options);
    assert.equal(await watcher.status, status, watcher.stderr);
    assert.match(watcher.stderr, message);
    assert.doesNotMatch(watcher.stderr, /\tat /);
  }
});
