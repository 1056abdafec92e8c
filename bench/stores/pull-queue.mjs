import { ackCommand, checkCounts, claimCommand, CONCURRENCY, enqueueCommand, WAIT_MS } from '../load/jobs.mjs';

/** @import { Listener, WorkedQueue } from '../load/job-flow.mjs' */
/** @import { Claim } from '../load/jobs.mjs' */
/** @import { Skerry } from './skerry.mjs' */

/**
 * A queue in Skerry whose worker makes waiting claims, on a socket of its own.
 * @param {Skerry} skerry
 * @param {{queue: string, batched: boolean}} settings
 * @param {Listener} listener
 * @returns {Promise<WorkedQueue>}
 */
export async function openPullQueue(skerry, { queue, batched }, listener) {
  const [producer, worker] = await Promise.all([skerry.connect(), skerry.connect()]);
  const claim = claimCommand(queue, { wait_ms: WAIT_MS, ...(batched && { limit: CONCURRENCY }) });
  const fail = (/** @type {unknown} */ error) => listener.failed(error);

  /** @param {Claim} claimed */
  const complete = (claimed) =>
    worker.send(ackCommand(claimed)).then(() => listener.completed(claimed.job.id, claimed.job.payload), fail);

  // A claim follows the acks without waiting for their answers, as BullMQ fetches its next job in the call
  // that finishes the last. Commands take effect in order, so the worker never holds more than its share.
  const work = async () => {
    for (;;) {
      const answer = await worker.send(claim);
      if (batched) answer.claims.forEach(complete);
      else if (answer.job) complete(answer);
    }
  };
  for (let lane = 0; lane < (batched ? 1 : CONCURRENCY); lane++) work().catch(fail);

  return {
    enqueue: (job) => producer.send(enqueueCommand(queue, job)),
    checkDrained: (completed) => checkCounts(skerry, queue, { completed }),
    close: () => [producer, worker].forEach((socket) => socket.close()),
  };
}
