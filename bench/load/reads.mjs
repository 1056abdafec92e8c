import { checkValues } from './checks.mjs';
import { measure } from './timing.mjs';
import { CONNECTIONS, Replay } from './wrk.mjs';
import { prefill } from './writes.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { BatchStore } from '../stores/store.mjs' */
/** @import { Dataset } from './dataset.mjs' */

/**
 * Stores the dataset, then times gets of it.
 * @param {BatchStore} store
 * @param {Dataset} dataset
 * @param {Options} options
 */
export async function measureReads(store, dataset, options, connections = CONNECTIONS) {
  await prefill(store, dataset);
  const requests = dataset.entries().map(({ key }) => store.getRequest(key));
  const replay = new Replay(store.endpoint, requests);
  const measurement = await measure(store, options, (seconds) => replay.run(seconds, connections));
  await checkValues(store, dataset.sample());
  return measurement;
}
