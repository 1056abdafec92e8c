import { setTimeout as sleep } from 'node:timers/promises';
import { StatusError } from '../system/http.mjs';
import { auditWrites, checkValues } from './checks.mjs';
import { measure } from './timing.mjs';
import { CONNECTIONS, Replay } from './wrk.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { BatchStore, Store } from '../stores/store.mjs' */
/** @import { Request } from '../system/http.mjs' */
/** @import { Dataset, Entry } from './dataset.mjs' */

export const PREFILL_BATCH_BYTES = 256_000;
const PREFILL_CONNECTIONS = 4;
const PREFILL_ATTEMPTS = 60;

/** Rises with every run, so that a value left by an earlier run never passes for a new one. */
let generation = 0;

/**
 * Times writes of the dataset: single puts, or batches if `batch` is given.
 * @param {Store} store
 * @param {Dataset} dataset
 * @param {Options} options
 * @param {{connections?: number, batch?: {size: number, requestOf: (entries: Entry[]) => Request}}} [shape]
 */
export async function measureWrites(store, dataset, options, { connections = CONNECTIONS, batch } = {}) {
  const { size, requestOf } = batch ?? { size: 1, requestOf: ([entry]) => store.putRequest(entry) };
  const audit = await auditWrites(store);
  return measure(store, options, async (seconds) => {
    generation++;
    const requests = Array.from({ length: dataset.size / size }, (_, index) =>
      requestOf(dataset.entries(index * size, size, generation)),
    );
    const replay = new Replay(store.endpoint, requests);
    const run = await replay.run(seconds, connections);
    replay.discard();
    await audit({ acknowledged: run.answered * size, inFlight: connections * size });
    await checkValues(store, dataset.sample(surelyStored(run.answered) * size, generation));
    return run;
  });
}

/**
 * How many requests from the start of a run have taken effect. Answers come out of order,
 * so one of the later requests may have been cut off when the run ended.
 * @param {number} answered
 */
export const surelyStored = (answered) => Math.floor(answered / 2);

/**
 * Stores generation 0 of the whole dataset, in its random order.
 * @param {BatchStore} store
 * @param {Dataset} dataset
 */
export async function prefill(store, dataset) {
  const batchSize = Math.ceil(PREFILL_BATCH_BYTES / dataset.valueBytes);
  await loadInBatches(store, dataset.size, batchSize, (first, count) =>
    store.batchRequest(dataset.entries(first, count)),
  );
  await checkValues(store, dataset.sample());
}

/**
 * @param {Store} store
 * @param {number} total
 * @param {number} batchSize
 * @param {(first: number, count: number) => Request} requestOf
 */
export function loadInBatches(store, total, batchSize, requestOf) {
  return forEachConcurrently(Math.ceil(total / batchSize), PREFILL_CONNECTIONS, (batch) => {
    const first = batch * batchSize;
    return sendPatiently(store, requestOf(first, Math.min(batchSize, total - first)));
  });
}

/**
 * Calls `work` with each number below `count`, with at most `inFlight` calls under way.
 * @param {number} count
 * @param {number} inFlight
 * @param {(index: number) => Promise<unknown>} work
 */
export async function forEachConcurrently(count, inFlight, work) {
  let next = 0;
  const takeTurns = async () => {
    while (next < count) await work(next++);
  };
  await Promise.all(Array.from({ length: inFlight }, takeTurns));
}

/**
 * A bulk load may outrun compaction; 429 or 503 then asks the client to come back.
 * @param {Store} store
 * @param {Request} request
 */
async function sendPatiently(store, request) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await store.endpoint.send(request);
    } catch (error) {
      const busy = error instanceof StatusError && (error.status === 429 || error.status === 503);
      if (!busy || attempt === PREFILL_ATTEMPTS) throw error;
    }
    await sleep(1000);
  }
}
