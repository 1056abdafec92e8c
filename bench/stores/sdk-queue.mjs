import { checkCounts, CONCURRENCY } from '../load/jobs.mjs';

/** @import { Listener, WorkedQueue } from '../load/job-flow.mjs' */
/** @import { Job } from '../load/jobs.mjs' */
/** @import { Skerry } from './skerry.mjs' */

const QUEUE = 'work';

/**
 * A queue in Skerry, filled and worked through the SDK. A job is completed once its ack is answered.
 * @param {Skerry} skerry
 * @param {Listener} listener
 * @returns {Promise<WorkedQueue>}
 */
export async function openSdkQueue(skerry, listener) {
  const client = await skerry.sdkClient();
  client.work(QUEUE, async () => {}, {
    concurrency: CONCURRENCY,
    onCompleted: (/** @type {Job} */ { id, payload }) => listener.completed(id, payload),
    onError: (/** @type {unknown} */ error) => listener.failed(error),
  });
  return {
    enqueue: ({ id, payload }) => client.jobs.enqueue(QUEUE, payload, { id }),
    checkDrained: (completed) => checkCounts(skerry, QUEUE, { completed }),
    close: () => client.close(),
  };
}
