/** @import { Options } from '../options.mjs' */
/** @import { Server } from '../stores/store.mjs' */

/** @typedef {{answered: number, rate: number, p99Ms: number}} Run */
/** @typedef {{rate: number, slowestRate: number, fastestRate: number, p99Ms: number, peakMiB: number}} Measurement */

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
 * @param {Server} server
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
 * @param {Server} server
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
