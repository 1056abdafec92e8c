import { setTimeout as sleep } from 'node:timers/promises';
import { check } from '../errors.mjs';
import { checkEqual } from '../load/checks.mjs';
import { Dataset, samplePositions } from '../load/dataset.mjs';
import { CONCURRENCY } from '../load/jobs.mjs';
import { eventually, median, percentile } from '../load/timing.mjs';
import { forEachConcurrently } from '../load/writes.mjs';
import { formatNumber } from '../report.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { WS } from '../system/websocket.mjs';

/** @import { CommandSocket } from '../stores/command-socket.mjs' */

const SCHEDULE = 'report';
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const MARGIN_MS = 3000;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'jobs-schedules',
  summary: 'many scopes with a schedule each: creating them, idling, and firing all in one minute',
  tools: [WS],

  async run({ scaleKeys, seconds }, report) {
    const { order } = new Dataset({ size: Math.floor(scaleKeys / 100) });
    const partitions = Array.from(order, (number) => `tenant-${number}`);
    const skerry = await Skerry.start();
    const socket = await skerry.connect();

    const creationMs = await scheduleAll(socket, partitions, minuteAfter(DAY_MS));
    const rate = (partitions.length * 1000) / creationMs;
    report.figure(`Creating ${formatNumber(partitions.length)}, from cold`, rate, 'scopes/s');

    // The compiler and the compactions are busy for a while after the load.
    await sleep(seconds * 1000);
    const usedBefore = skerry.processorSeconds();
    await sleep(seconds * 1000);
    const share = (skerry.processorSeconds() - usedBefore) / seconds;
    report.figure('Processor time while none is due', share * 100, '% of a core');
    report.figure('Resident memory while none is due', skerry.residentMiB(), 'MiB');

    // Only now is it known how far ahead a minute must be for every schedule to be stored in time.
    const dueAt = minuteAfter(creationMs * 1.5 + MARGIN_MS);
    await scheduleAll(socket, partitions, dueAt);
    await sleep(dueAt - Date.now());
    const delays = await firingDelaysMs(socket, partitions, dueAt);
    const details = `median ${formatNumber(median(delays))} ms, peak ${formatNumber(skerry.peakResidentMiB())} MiB`;
    report.figure('Last one fired, after the minute', percentile(delays, 100), 'ms', details);
  },
};

/** @param {number} leadMs */
const minuteAfter = (leadMs) => Math.ceil((Date.now() + leadMs) / MINUTE_MS) * MINUTE_MS;

/**
 * Gives each scope a schedule that is next due at that minute, and returns how long this took.
 * @param {CommandSocket} socket
 * @param {string[]} partitions
 * @param {number} dueAt
 */
async function scheduleAll(socket, partitions, dueAt) {
  const due = new Date(dueAt);
  const cron = `${due.getUTCMinutes()} ${due.getUTCHours()} ${due.getUTCDate()} * *`;
  const payload = { id: SCHEDULE, cron, job: { queue: 'reports' } };
  const began = performance.now();
  await forEachConcurrently(partitions.length, CONCURRENCY, async (index) => {
    const schedule = await socket.send({ partition: partitions[index], action: 'schedule.put', payload });
    check(schedule.next_at_ms === dueAt, 'a schedule was stored too late, or is due at the wrong time');
  });
  return performance.now() - began;
}

/**
 * Checks that each scope gets just the one job, and returns how late each was made, by the server's stamp.
 * @param {CommandSocket} socket
 * @param {string[]} partitions
 * @param {number} dueAt
 */
async function firingDelaysMs(socket, partitions, dueAt) {
  /** @param {string} partition */
  const delayIn = async (partition) => {
    const [job, ...others] = await eventually(`the job of ${partition}`, async () => {
      const { jobs } = await socket.send({ partition, action: 'job.list', payload: {} });
      return jobs.length > 0 && jobs;
    });
    checkEqual([job.id, others.length], [`schedule:${SCHEDULE}:${dueAt}`, 0], `the jobs of ${partition}`);
    check(job.created_at_ms >= dueAt, `the schedule of ${partition} fired early`);
    return job.created_at_ms - dueAt;
  };
  // Reading every scope would slow the firing, so a sample is waited for first.
  for (const index of samplePositions(partitions.length)) await delayIn(partitions[index]);
  const delays = Array(partitions.length).fill(0);
  await forEachConcurrently(partitions.length, CONCURRENCY, async (index) => {
    delays[index] = await delayIn(partitions[index]);
  });
  return delays;
}
