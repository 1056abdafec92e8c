import { isDeepStrictEqual } from 'node:util';
import { check } from '../errors.mjs';

/** @import { Server, Store } from '../stores/store.mjs' */
/** @import { Entry } from './dataset.mjs' */

/**
 * @param {unknown} actual
 * @param {unknown} expected
 * @param {string} subject
 */
export function checkEqual(actual, expected, subject) {
  check(isDeepStrictEqual(actual, expected), `the answer for ${subject} is wrong`);
}

/**
 * @param {Pick<Store, 'name' | 'read'>} store
 * @param {Entry[]} entries
 */
export async function checkValues(store, entries) {
  for (const { key, value } of entries) {
    check((await store.read(key)) === value, `${store.name} has the wrong value for ${key}`);
  }
}

/**
 * Starts to hold the server's own count of writes against the acknowledgements that clients saw.
 * The returned function takes a run's figures. Writes in flight when a run ends may land unacknowledged,
 * even during the next run, so the totals are compared.
 * @param {Pick<Server, 'name' | 'countWrites'>} server
 */
export async function auditWrites(server) {
  const countAtStart = await server.countWrites();
  let least = 0;
  let most = 0;
  return async (/** @type {{acknowledged: number, inFlight: number}} */ { acknowledged, inFlight }) => {
    least += acknowledged;
    most += acknowledged + inFlight;
    const counted = (await server.countWrites()) - countAtStart;
    check(counted >= least && counted <= most, `${server.name} acknowledged ${least} writes but counts ${counted}`);
  };
}
