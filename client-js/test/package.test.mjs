import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { startServer, TOKEN } from './support/fixture.mjs';
import { CONSUMER } from './support/installed.mjs';

const { server } = await startServer();

/** Copies a file of ours into the consumer's folder, and runs Node there. */
function runAsConsumer(file, args) {
  copyFileSync(new URL(`support/${file}`, import.meta.url), join(CONSUMER, file));
  const options = { cwd: CONSUMER, encoding: 'utf8', timeout: 60_000 };
  const { status, stdout, stderr } = spawnSync(process.execPath, args, options);
  return { status, output: stdout + stderr };
}

test("the declarations compile strictly, without Node's or ws's types", () => {
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  const args = [tsc, '--strict', '--noEmit', '--module', 'nodenext', '--target', 'es2022', 'consumer.ts'];
  assert.deepEqual(runAsConsumer('consumer.ts', args), { status: 0, output: '' });
});

test('a process ends by itself once its clients are closed', () => {
  const args = ['use-and-close.mjs', server.url, TOKEN];
  assert.deepEqual(runAsConsumer('use-and-close.mjs', args), { status: 0, output: 'closed\n' });
});
