import { setTimeout as sleep } from 'node:timers/promises';
import { check } from '../errors.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { Server } from '../stores/store.mjs' */

/** @typedef {Pick<Server, 'longestWarmUpSeconds' | 'peakResidentMiB'>} Timed */
/** @typedef {{answered: number, rate: number, p99Ms: number}} Run */
/** @typedef {{rate: number, slowestRate: number, fastestRate: number, p99Ms: number, peakMiB: number}} Measurement */

const POLL_MS = 50;
const POLL_TIMEOUT_MS = 60_000;

/**
 * @param {number[]} values
 * @param {number} percent
 */
export function percentile(values, percent) {
  const sorted = values.toSorted((a, b) => a - b);
  const rank = ((sorted.length - 1) * percent) / 100;
  const [below, above] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
  return below + (above - below) * (rank % 1);
}

/** @param {number[]} values */
export const median = (values) => percentile(values, 50);

/**
 * The line of JSON with which a load generator ends.
 * @param {string} output
 */
export function summaryIn(output) {
  const summary = output.match(/^\{.*\}$/m);
  check(summary, `the load generator printed no summary\n${output}`);
  return JSON.parse(summary[0]);
}

/**
 * @param {{answered: number, microseconds: number, p99Microseconds: number}} summary
 * @returns {Run}
 */
export function runOf({ answered, microseconds, p99Microseconds }) {
  return { answered, rate: (answered * 1e6) / microseconds, p99Ms: p99Microseconds / 1000 };
}

/**
 * Keeps a scenario with several timings short: they split the warm-up, and their runs are a third as long.
 * @param {Options} options
 * @param {number} timings
 * @returns {Options}
 */
export function sharedAmong(options, timings) {
  const { seconds, warmUpSeconds } = options;
  return { ...options, seconds: Math.ceil(seconds / 3), warmUpSeconds: Math.ceil(warmUpSeconds / timings) };
}

/**
 * @param {Timed} server
 * @param {Run[]} runs
 * @returns {Measurement}
 */
export function summarize(server, runs) {
  const rates = runs.map((run) => run.rate);
  return {
    rate: median(rates),
    slowestRate: Math.min(...rates),
    fastestRate: Math.max(...rates),
    p99Ms: median(runs.map((run) => run.p99Ms)),
    peakMiB: server.peakResidentMiB(),
  };
}

/**
 * Warms the server up, then takes the median of the timed runs.
 * @param {Timed} server
 * @param {Options} options
 * @param {(seconds: number) => Promise<Run>} runFor
 */
export async function measure(server, { warmUpSeconds, repeats, seconds }, runFor) {
  const warmUp = Math.min(warmUpSeconds, server.longestWarmUpSeconds);
  if (warmUp > 0) await runFor(warmUp);
  const runs = [];
  while (runs.length < repeats) runs.push(await runFor(seconds));
  return summarize(server, runs);
}

/**
 * Polls until `probe` has something to return.
 * @template T
 * @param {string} subject
 * @param {() => Promise<T | false | undefined>} probe
 * @returns {Promise<T>}
 */
export async function eventually(subject, probe) {
  const deadline = performance.now() + POLL_TIMEOUT_MS;
  for (;;) {
    const found = await probe();
    if (found) return found;
    check(performance.now() < deadline, `${subject} did not come within ${POLL_TIMEOUT_MS / 1000} s`);
    await sleep(POLL_MS);
  }
}
