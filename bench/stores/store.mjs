/** @import { Entry } from '../load/dataset.mjs' */
/** @import { Endpoint, Request } from '../system/http.mjs' */

/**
 * A running server that flushes each write before it acknowledges it.
 * @typedef {object} Server
 * @property {string} name
 * @property {number} longestWarmUpSeconds
 * @property {() => Promise<number>} countWrites By the server's own counter.
 * @property {() => number} peakResidentMiB NaN if it cannot be told.
 * @property {() => Promise<void>} discard Ends the server and removes its data.
 */

/**
 * @typedef {object} KeyValueApi
 * @property {Endpoint} endpoint
 * @property {(entry: Entry) => Request} putRequest
 * @property {(key: string) => Promise<string>} read
 */

/** @typedef {Server & KeyValueApi} Store */
/** @typedef {Store & {getRequest(key: string): Request, batchRequest(entries: Entry[]): Request}} BatchStore */

/** The peers are compiled ahead of time, so they only need to fill their caches. */
export const PEER_WARM_UP_SECONDS = 2;

/**
 * Lends a fresh server to `use`, and discards it so that its background work cannot slow the next.
 * @template {Pick<Server, 'discard'>} S
 * @template T
 * @param {Promise<S>} starting
 * @param {(server: S) => Promise<T>} use
 */
export async function withServer(starting, use) {
  const server = await starting;
  try {
    return await use(server);
  } finally {
    await server.discard();
  }
}
