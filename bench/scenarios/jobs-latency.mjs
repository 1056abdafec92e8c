import { setTimeout as sleep } from 'node:timers/promises';
import { check } from '../errors.mjs';
import { measureJobFlow } from '../load/job-flow.mjs';
import { ackCommand, checkCounts, claimCommand, enqueueCommand, newJob, WAIT_MS } from '../load/jobs.mjs';
import { median, percentile } from '../load/timing.mjs';
import { formatNumber } from '../report.mjs';
import { openSdkQueue } from '../stores/sdk-queue.mjs';
import { SDK } from '../stores/sdk.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { WS } from '../system/websocket.mjs';

/** @import { CommandSocket } from '../stores/command-socket.mjs' */

/** Lets the server fall idle before each enqueue, and a claim start waiting. */
const PAUSE_MS = 3;
const SETTLE_SECONDS = 1;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'jobs-latency',
  summary: "on an idle server, an enqueue to a waiting worker's answer, against an enqueue alone",
  tools: [WS, SDK],

  async run(options, report) {
    const skerry = await Skerry.start();
    // The timed load is too light to get the server's code compiled.
    const warmUp = { ...options, seconds: SETTLE_SECONDS, repeats: 1 };
    await measureJobFlow(skerry, (listener) => openSdkQueue(skerry, listener), warmUp);
    await sampleDelays(skerry, 'settling', SETTLE_SECONDS);
    const { writes, handovers } = await sampleDelays(skerry, 'timed', options.seconds * options.repeats);

    for (const [label, delays] of Object.entries({ 'Enqueue alone': writes, 'Enqueue to worker': handovers })) {
      const details = `p50 ${formatNumber(median(delays))} ms, of ${formatNumber(delays.length)} jobs`;
      report.figure(`${label}, p99`, percentile(delays, 99), 'ms', details);
    }
    report.target('To worker / alone, p99', percentile(handovers, 99) / percentile(writes, 99), 'x', { under: 3 });
  },
};

/**
 * The two kinds take turns, so that they meet the same disturbances.
 * @param {Skerry} skerry
 * @param {string} queue
 * @param {number} seconds
 */
async function sampleDelays(skerry, queue, seconds) {
  const [producer, worker] = await Promise.all([skerry.connect(), skerry.connect()]);
  const unworked = `${queue}-unworked`;
  const writes = [];
  const handovers = [];
  for (const deadline = performance.now() + seconds * 1000; performance.now() < deadline;) {
    const { sentAt, answeredAt } = await enqueueAfterPause(producer, unworked);
    writes.push(answeredAt - sentAt);
    handovers.push(await handoverMs(producer, worker, queue));
  }
  await checkCounts(skerry, unworked, { ready: writes.length });
  await checkCounts(skerry, queue, { completed: handovers.length });
  return { writes, handovers };
}

/**
 * @param {CommandSocket} producer
 * @param {string} queue
 */
async function enqueueAfterPause(producer, queue) {
  const job = newJob();
  await sleep(PAUSE_MS);
  const sentAt = performance.now();
  await producer.send(enqueueCommand(queue, job));
  return { job, sentAt, answeredAt: performance.now() };
}

/**
 * @param {CommandSocket} producer
 * @param {CommandSocket} worker
 * @param {string} queue
 */
async function handoverMs(producer, worker, queue) {
  const wait = async () => ({
    claim: await worker.send(claimCommand(queue, { wait_ms: WAIT_MS })),
    claimedAt: performance.now(),
  });
  const [{ claim, claimedAt }, { job, sentAt }] = await Promise.all([wait(), enqueueAfterPause(producer, queue)]);
  check(claim.job?.id === job.id && claim.job.payload === job.payload, `a waiting claim did not get ${job.id}`);
  await worker.send(ackCommand(claim));
  return claimedAt - sentAt;
}
