import { setTimeout as sleep } from 'node:timers/promises';
import { StatusError } from '../system/http.mjs';
import { auditWrites, checkValues } from './checks.mjs';
import { measure } from './timing.mjs';
import { CONNECTIONS, Replay } from './wrk.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { BatchStore, Store } from '../stores/store.mjs' */
/** @import { Request } from '../system/http.mjs' */
/** @import { Dataset, Entry } from './dataset.mjs' */

const PREFILL_BATCH_BYTES = 256_000;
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
  let nextPosition = 0;
  const sendBatches = async () => {
    while (nextPosition < dataset.size) {
      const entries = dataset.entries(nextPosition, batchSize);
      nextPosition += batchSize;
      await sendPatiently(store, store.batchRequest(entries));
    }
  };
  await Promise.all(Array.from({ length: PREFILL_CONNECTIONS }, sendBatches));
  await checkValues(store, dataset.sample());
}

/**
 * A bulk load may outrun compaction; 503 then asks the client to come back.
 * @param {Store} store
 * @param {Request} request
 */
async function sendPatiently(store, request) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await store.endpoint.send(request);
    } catch (error) {
      if (!(error instanceof StatusError && error.status === 503) || attempt === PREFILL_ATTEMPTS) throw error;
    }
    await sleep(1000);
  }
}
