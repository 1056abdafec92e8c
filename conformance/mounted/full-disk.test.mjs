// A disk that really fills up. It mounts a small tmpfs, so run it in a mount namespace of its own:
//   unshare --map-root-user --mount conformance/run conformance/mounted/full-disk.test.mjs
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, test } from 'node:test';
import { Server, sleep, until } from '../harness.mjs';

const scratch = tmpdir();
let disk, server, acknowledged;

beforeEach(async () => {
  disk = process.env.TMPDIR = mkdtempSync(join(scratch, 'skerry-disk-'));
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=128m', 'tmpfs', disk]);
  server = await Server.start();
  acknowledged = new Map();
});

afterEach(async () => {
  await server.stop();
  execFileSync('umount', [disk]);
  rmSync(disk, { recursive: true });
});

const fill = (...limit) => spawnSync('dd', ['if=/dev/zero', `of=${disk}/filler`, 'bs=64k', ...limit]);
const giveSpaceBack = () => rmSync(join(disk, 'filler'));

async function write(bytes = 4000) {
  const ops = Array.from({ length: 50 }, () => ({
    op: 'put',
    key: randomBytes(8).toString('hex'),
    value_base64: randomBytes(bytes).toString('base64'),
  }));
  const answer = await server.request('POST', '/v1/kv', { body: { ops } });
  if (answer.status === 200) ops.forEach((op) => acknowledged.set(op.key, op.value_base64));
  return answer;
}

async function writeUntilRefused(bytes) {
  for (;;) {
    const answer = await write(bytes);
    if (answer.status !== 200) return answer;
  }
}

async function deleteOne() {
  const [key] = acknowledged.keys();
  await until(async () => (await server.request('DELETE', `/v1/kv/${key}`)).status === 200, 15_000);
  acknowledged.delete(key);
}

async function assertExactlyTheAcknowledgedKeys() {
  const stored = new Map();
  for (let page = ''; page !== undefined;) {
    const { items, next_page } = (await server.request('GET', `/v1/kv?limit=1000${page}`)).json;
    items.forEach((item) => stored.set(item.key, item.value_base64));
    page = next_page && `&page=${next_page}`;
  }
  assert.equal(stored.size, acknowledged.size);
  for (const [key, value] of acknowledged) assert.ok(stored.get(key) === value, key);
}

async function assertRecovers() {
  giveSpaceBack();
  await until(async () => (await write()).status === 200, 15_000);
  await assertExactlyTheAcknowledgedKeys();
  await server.restart();
  await assertExactlyTheAcknowledgedKeys();
}

test('when its own data fills the disk, the server refuses puts, serves reads and deletes, and recovers', async () => {
  fill('count=1000');
  await writeUntilRefused();
  await sleep(500);
  const refusal = await writeUntilRefused();
  assert.deepEqual([refusal.status, refusal.json.error], [503, 'backpressure']);
  assert.match(refusal.json.message, /disk is full/);
  await deleteOne();
  await assertExactlyTheAcknowledgedKeys();
  await assertRecovers();
});

test('when something else takes every byte, deletes go on from the ballast', async () => {
  for (let count = 0; count < 30; count++) await write();
  await sleep(600);
  assert.ok(existsSync(join(server.data, 'ballast')));
  fill();
  assert.equal((await writeUntilRefused(100_000)).status, 503);
  await assertExactlyTheAcknowledgedKeys();
  await deleteOne();
  await assertRecovers();
});

test('a server starts after a crash on a disk with no free byte', async () => {
  for (let count = 0; count < 30; count++) await write();
  await sleep(600);
  await server.kill();
  fill();
  await server.launch();
  await assertExactlyTheAcknowledgedKeys();
  await deleteOne();
  await assertRecovers();
});
