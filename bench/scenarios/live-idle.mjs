import { setTimeout as sleep } from 'node:timers/promises';
import { Collection } from '../load/documents.mjs';
import { EQUALITY, LiveQueries } from '../load/live-queries.mjs';
import { median } from '../load/timing.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { WS } from '../system/websocket.mjs';

/** @import { Options } from '../options.mjs' */

const SOCKETS = 10_000;
/** Leaves room for the connections that mint the capabilities. */
const MAX_CONNECTIONS = SOCKETS + 1000;
/** Lets the compiler finish what the last burst of work gave it. */
const SETTLE_MS = 1000;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'live-idle',
  summary: 'memory and processor time for 10,000 idle sockets, each with its own capability and live query',
  tools: [WS],

  async run(options, report) {
    const skerry = await Skerry.start({ flags: ['--max-connections', MAX_CONNECTIONS] });
    const before = await observeAtRest(skerry, { ...options, repeats: 1 });
    const queries = await LiveQueries.open(skerry, new Collection(), EQUALITY, { sockets: SOCKETS });
    const after = await observeAtRest(skerry, options);
    await queries.checkLive();

    report.figure('Resident memory, no sockets', before.residentMiB, 'MiB');
    report.target('Growth with the sockets', after.residentMiB - before.residentMiB, 'MiB', { under: 300 });
    report.figure('Use of one core, no sockets', before.corePercent, '%');
    report.target('Use of one core, with the sockets', after.corePercent, '%', { under: 1 });
  },
};

/**
 * @param {Skerry} skerry
 * @param {Options} options
 */
async function observeAtRest(skerry, { seconds, repeats }) {
  skerry.endpoint.disconnect();
  await sleep(SETTLE_MS);
  const corePercents = [];
  while (corePercents.length < repeats) {
    const usedBefore = skerry.processorSeconds();
    await sleep(seconds * 1000);
    corePercents.push((100 * (skerry.processorSeconds() - usedBefore)) / seconds);
  }
  return { corePercent: median(corePercents), residentMiB: skerry.residentMiB() };
}
