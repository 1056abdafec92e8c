// Gives an example a server to talk to. An application would need only a URL and a token.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const LAUNCHER = fileURLToPath(new URL('../skerry', import.meta.url));

/** The server at SKERRY_URL, or else a new one whose data goes when this process does. */
export async function findOrStartServer() {
  const { SKERRY_URL: url, SKERRY_ADMIN_TOKEN: token } = process.env;
  if (!url) return startServer();
  if (!token) throw new Error('SKERRY_URL needs SKERRY_ADMIN_TOKEN beside it');
  return { url, token, stop: async () => {} };
}

async function startServer() {
  const data = mkdtempSync(join(tmpdir(), 'skerry-example-'));
  const token = randomBytes(24).toString('hex');
  const server = spawn(LAUNCHER, ['serve', '--data', data, '--listen', '127.0.0.1:0'], {
    env: { ...process.env, SKERRY_ADMIN_TOKEN: token },
    stdio: ['ignore', 'pipe', 'inherit'],
    // Out of reach of Ctrl-C, so that it is still there while the example winds down.
    detached: true,
  });
  const exited = once(server, 'exit');
  process.on('exit', () => {
    if (server.exitCode === null && server.signalCode === null) process.kill(-Number(server.pid), 'SIGKILL');
    rmSync(data, { recursive: true, force: true, maxRetries: 5 });
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    // The default action of a signal would skip the clean-up above.
    process.on(signal, () => process.listenerCount(signal) === 1 && process.exit(1));
  }

  const stop = async () => {
    server.kill();
    await exited;
  };
  for await (const line of createInterface({ input: server.stdout })) {
    const address = /listening on (\S+)/.exec(line)?.[1];
    if (address) return { url: `http://${address}`, token, stop };
  }
  throw new Error('Skerry did not start');
}
