import { checkEqual } from './checks.mjs';
import { textOf } from './dataset.mjs';
import { eventually } from './timing.mjs';

/** @import { Command, Skerry } from '../stores/skerry.mjs' */

/** @typedef {{id: string, payload: string}} Job */
/** @typedef {{job: {id: string, [field: string]: any}, receipt: string}} Claim */

/** How many jobs a worker has in hand at most. */
export const CONCURRENCY = 64;
/** Long enough that a claim is answered by a job, not by its time running out. */
export const WAIT_MS = 30_000;

const PAYLOAD_BYTES = 256;
const STATUSES = ['ready', 'leased', 'completed', 'dead_letter', 'cancelled', 'expired'];

let jobsMade = 0;

/** @returns {Job} */
export function newJob() {
  const number = ++jobsMade;
  return { id: `job-${number}`, payload: textOf(number, PAYLOAD_BYTES) };
}

/**
 * @param {string} queue
 * @param {Job} job
 * @param {object} [fields]
 * @returns {Command}
 */
export const enqueueCommand = (queue, { id, payload }, fields) => ({
  action: 'job.enqueue',
  payload: { queue, id, payload, ...fields },
});

/**
 * A claim of one job, or of a batch if there is a `limit`.
 * @param {string} queue
 * @param {{limit?: number, wait_ms?: number, lease_ms?: number}} [fields]
 * @returns {Command}
 */
export const claimCommand = (queue, fields) => ({
  action: fields?.limit ? 'job.claim_batch' : 'job.claim',
  payload: { queue, worker: 'benchmark', ...fields },
});

/**
 * @param {Claim} claim
 * @returns {Command}
 */
export const ackCommand = ({ job, receipt }) => ({ action: 'job.ack', payload: { id: job.id, receipt, quiet: true } });

/**
 * Checks the server's count of a queue's jobs, once the acks that are under way have landed.
 * @param {Skerry} skerry
 * @param {string} queue
 * @param {Record<string, number>} expected By status. One that is left out must have no jobs.
 */
export async function checkCounts(skerry, queue, expected) {
  const counts = await eventually(`the end of the leases in ${queue}`, async () => {
    const { queues } = await skerry.resultOf({ action: 'queue.stats', payload: { queue } });
    return (queues[0].counts.leased ?? 0) <= (expected.leased ?? 0) && queues[0].counts;
  });
  for (const status of STATUSES) {
    checkEqual(counts[status] ?? 0, expected[status] ?? 0, `the number of ${status} jobs in ${queue}`);
  }
}
