import { setTimeout as sleep } from 'node:timers/promises';
import { checkValues } from '../load/checks.mjs';
import { Dataset } from '../load/dataset.mjs';
import { median } from '../load/timing.mjs';
import { prefill } from '../load/writes.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { temporaryFolder } from '../system/cleanup.mjs';

const STARTS = 5;
/** Lets work that carries on after the first answer show in the memory figure. */
const IDLE_MS = 1000;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'start',
  summary: `process start to first answer, and idle memory; median of ${STARTS} starts`,
  tools: [],

  async run(_options, report) {
    const empty = await timeStarts(() => temporaryFolder('skerry'), []);
    report.target('Start on an empty folder', empty.startMs, 'ms', { under: 1000 });
    report.target('Idle resident memory, empty', empty.idleMiB, 'MiB', { under: 150 });

    const dataset = new Dataset();
    const folder = temporaryFolder('skerry');
    const loader = await Skerry.start({ folder });
    await prefill(loader, dataset);
    await loader.stop();

    const filled = await timeStarts(() => folder, dataset.sample());
    report.target('Restart with data', filled.startMs, 'ms', { under: 1000 });
    report.target('Idle resident memory, with data', filled.idleMiB, 'MiB', { under: 150 });
  },
};

/**
 * @param {() => string} nextFolder
 * @param {import('../load/dataset.mjs').Entry[]} expected
 */
async function timeStarts(nextFolder, expected) {
  const startsMs = [];
  const idleMiBs = [];
  while (startsMs.length < STARTS) {
    const skerry = await Skerry.start({ folder: nextFolder() });
    startsMs.push(skerry.startMs);
    await sleep(IDLE_MS);
    idleMiBs.push(skerry.residentMiB());
    await checkValues(skerry, expected);
    await skerry.stop();
  }
  return { startMs: median(startsMs), idleMiB: median(idleMiBs) };
}
