// The command line, the first start and the monitoring endpoints: docs/operating.md.
import assert from 'node:assert/strict';
import { execSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { LAUNCHER, Server, TOKEN, freePort, sleep, until } from './harness.mjs';

const scratch = mkdtempSync(join(tmpdir(), 'skerry-server-'));
let server;
before(async () => (server = await Server.start()));
after(async () => {
  await server?.stop();
  rmSync(scratch, { recursive: true });
});

const skerry = (args, env) =>
  spawnSync(LAUNCHER, args, { encoding: 'utf8', cwd: scratch, timeout: 60_000, env: { ...process.env, ...env } });

function assertRefused(result, words) {
  assert.ok(result.status > 0, result.stdout);
  assert.match(result.stderr, words);
  assert.doesNotMatch(result.stderr, /\n\s+at /, 'a stack trace');
}

/** Starts `serve` with no token given, and resolves once it has printed its greeting. */
async function serveIn(t, cwd, env) {
  mkdirSync(cwd, { recursive: true });
  const listen = `127.0.0.1:${await freePort()}`;
  const child = spawn(LAUNCHER, ['serve'], { cwd, env: { ...process.env, SKERRY_LISTEN: listen, ...env } });
  t.after(() => child.kill('SIGKILL'));
  const printed = { stdout: '', stderr: '' };
  for (const name of Object.keys(printed)) child[name].on('data', (text) => (printed[name] += text));
  await until(() => /curl .*\n/.test(printed.stdout), 40_000);
  const end = (signal) => child.kill(signal) && once(child, 'close');
  return { printed, end, url: `http://${listen}` };
}

test('--help and --version answer and print nothing else', () => {
  const [help, version] = [skerry(['--help']), skerry(['--version'])];
  assert.match(help.stdout, /^Usage: skerry.*serve/s);
  assert.match(version.stdout, /^skerry \d+\.\d+\.\d+\n$/);
  assert.deepEqual([help.status, help.stderr, version.status, version.stderr], [0, '', 0, '']);
});

test('a first start makes a private token, keeps it, and prints a curl line that works', async (t) => {
  const cwd = join(scratch, `it's "$odd"`);
  const tokenFile = join(cwd, 'data', 'admin-token');
  const tokens = new Set();
  for (let start = 0; start < 2; start++) {
    const { printed, end } = await serveIn(t, cwd);
    const answer = execSync(printed.stdout.match(/curl .*/)[0], { encoding: 'utf8', stdio: 'pipe' });
    assert.ok(JSON.parse(answer).write_id, answer);
    const token = readFileSync(tokenFile, 'utf8').trim();
    tokens.add(token);
    assert.deepEqual(await end('SIGTERM'), [0, null]);
    assert.ok(!printed.stdout.includes(token));
    assert.equal(printed.stderr, '');
  }
  assert.equal(tokens.size, 1);
  assert.equal(statSync(tokenFile).mode & 0o777, 0o600);
  assert.equal(statSync(join(cwd, 'data', 'shard-0')).mode & 0o777, 0o700);
});

test('a killed server leaves nothing in the temporary folder', async (t) => {
  const temporary = mkdtempSync(join(scratch, 'tmp-'));
  const { end } = await serveIn(t, join(scratch, 'killed'), { SKERRY_JAVA_OPTS: `-Djava.io.tmpdir=${temporary}` });
  await end('SIGKILL');
  assert.deepEqual(readdirSync(temporary), []);
});

test('a folder or a port in use, a weak token and a bad flag are each refused by name', () => {
  assertRefused(skerry(['serve', '--data', server.data]), /another Skerry is using/);
  assertRefused(skerry(['serve', '--listen', `127.0.0.1:${server.port}`]), /cannot listen on 127\.0\.0\.1:\d+/);
  assertRefused(skerry(['serve'], { SKERRY_ADMIN_TOKEN: 'short' }), /SKERRY_ADMIN_TOKEN.*24 bytes/);
  assertRefused(skerry(['serve', '--listen', '7432']), /--listen.*HOST:PORT/);
  assertRefused(skerry(['serve'], { SKERRY_FEED_RETENTION: 'week' }), /--feed-retention.*duration/);
  assertRefused(skerry(['serve', '--data', LAUNCHER]), /data folder/);
});

test('/health and /ready need no token', async () => {
  const health = (await server.request('GET', '/health', { token: null })).json;
  assert.deepEqual(health, { status: 'ok', mode: 'standalone', version: skerry(['--version']).stdout.slice(7, -1) });
  assert.equal((await server.request('GET', '/ready', { token: null })).status, 200);
  assert.equal((await server.request('POST', '/ready', { body: '' })).status, 405);
});

test('/metrics needs the token, and counts requests', async () => {
  assert.equal((await server.request('GET', '/metrics', { token: null })).json.error.code, 'unauthorized');
  await server.request('PUT', '/v1/kv/k', { body: 'v' });
  await server.request('GET', '/v1/kv/missing');
  const { text, headers } = await server.request('GET', '/metrics');
  assert.match(headers['content-type'], /^text\/plain; version=0\.0\.4/);
  assert.match(text, /^skerry_requests_total\{operation="kv.put",status="200"\} 1(\.0)?$/m);
  assert.match(text, /^skerry_requests_total\{operation="kv.get",status="404"\} 1(\.0)?$/m);
  assert.ok(!text.includes(TOKEN));
  const manual = readFileSync(new URL('../docs/operating.md', import.meta.url), 'utf8');
  for (const [, name] of text.matchAll(/^# TYPE (\S+)/gm)) assert.ok(manual.includes(`\`${name}`), name);
});

test('another home scope has keys of its own', async (t) => {
  const own = await Server.start({ args: ['--home-scope', 'shop/eu'] });
  t.after(() => own.stop());
  await own.request('PUT', '/v1/kv/k', { body: 'v' });
  for (const [args, status] of [
    [[], 404],
    [own.args, 200],
  ]) {
    own.args = args;
    await own.restart();
    assert.equal((await own.request('GET', '/v1/kv/k')).status, status);
  }
});

test('SIGTERM answers a waiting poll', async () => {
  const poll = server.request('GET', '/v1/changes?from=head&wait=60s');
  await sleep(300);
  const stopped = server.kill('SIGTERM');
  assert.equal((await poll).json.caught_up, true);
  await stopped;
});
