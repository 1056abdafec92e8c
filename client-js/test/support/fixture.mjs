import { after } from 'node:test';
import { Server, TOKEN, unique, until as untilWithin } from '../../../conformance/harness.mjs';
import { Skerry, SkerryLive } from './installed.mjs';

export { TOKEN, unique };

/** Patient enough for a busy machine. */
export const until = (probe) => untilWithin(probe, 30_000);

/** Starts a server for one test file, and gives a way to make clients that close with their test. */
export async function startServer(options) {
  const server = await Server.start(options);
  after(() => server.stop());
  const closing = (t, client) => {
    t.after(() => client.close());
    return client;
  };
  return {
    server,
    /** An admin's client, by default of a fresh scope. */
    connect: (t, overrides) =>
      closing(t, new Skerry({ url: server.url, token: TOKEN, partition: unique('p'), ...overrides })),
    /** A live client whose capabilities `admin` mints. */
    connectLive(t, admin, claims, overrides) {
      const permissions = ['subscribe', 'publish', 'presence'];
      const token = () => admin.tokens.capability({ id: 'user', permissions, ...claims });
      return closing(t, new SkerryLive({ url: server.url, token, ...overrides }));
    },
  };
}

export const range = (length) => Array.from({ length }, (_, index) => index);

export const idsOf = (documents) => documents.map(({ id }) => id);

export async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** A promise that a test resolves by hand. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}
