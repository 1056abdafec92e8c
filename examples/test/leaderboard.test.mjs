import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { Server, TOKEN } from '../../conformance/harness.mjs';

/** Runs the example with these lines as its input, and gives what the bot said. */
async function chat(lines, env) {
  const running = promisify(execFile)('examples/run', ['leaderboard'], { env: { ...process.env, ...env } });
  running.child.stdin.end(lines.join('\n'));
  return (await running).stdout.match(/(?<=^bot> ).*/gm);
}

test('the bot scores, ranks and levels its members on a server of its own', async () => {
  const tenWords = 'a b c d e f g h i j';
  const lines = ['red: !top', 'blue: ahoy', `red: ${tenWords} k l`, `red: ${tenWords}`, 'red: !motto first ashore'];
  assert.deepEqual(await chat([...lines, 'no name', 'blue: !top', 'red: !rank', 'green: !rank'], { SKERRY_URL: '' }), [
    'Nobody has scored yet.',
    'red has reached level 2!',
    'Noted, red.',
    'Write NAME: MESSAGE, such as "red: hello".',
    '1. red 20 "first ashore"',
    '2. blue 1',
    'red is number 1: level 2, points 20, messages 2.',
    'green has not scored yet.',
  ]);
});

test('with SKERRY_URL, scores outlive the bot, a flood is curbed, and a motto stays text', async (t) => {
  const server = await Server.start();
  t.after(() => server.stop());
  const env = { SKERRY_URL: server.url, SKERRY_ADMIN_TOKEN: TOKEN };
  // Enough to pass the limit even if a new window begins on the way.
  const replies = await chat(Array(21).fill('red: hi'), env);
  const scored = 21 - replies.filter((reply) => reply.startsWith('Slow down')).length;
  assert.ok(scored < 21);
  const later = await chat(['red: !motto \x1b[2J\x9bhi', 'red: !top'], env);
  assert.deepEqual(later, ['Noted, red.', `1. red ${scored} "\ufffd[2J\ufffdhi"`]);
});
