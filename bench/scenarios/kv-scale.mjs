import { auditWrites, checkValues } from '../load/checks.mjs';
import { Dataset, keyOf, samplePositions } from '../load/dataset.mjs';
import { measure, summarize } from '../load/timing.mjs';
import { measureWrites, prefill, surelyStored } from '../load/writes.mjs';
import { CONNECTIONS, KEY_PLACEHOLDER, Replay, WRK } from '../load/wrk.mjs';
import { formatNumber } from '../report.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { Report } from '../report.mjs' */

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'kv-scale',
  summary: 'PUT and GET straight after loading many keys, against a tenth as many',
  tools: [WRK],

  async run(options, report) {
    /** @param {number} size */
    const putsOver = (size) => withServer(Skerry.start(), (skerry) => measureAtSize(skerry, size, options, report));
    report.note(`PUT is one unbroken run of ${putSeconds(options)} s.`);
    const small = await putsOver(Math.floor(options.scaleKeys / 10));
    const large = await putsOver(options.scaleKeys);
    report.target('PUT, larger / smaller', large.rate / small.rate, 'x', { atLeast: 0.5 });
    report.target('Peak resident memory', Math.max(small.peakMiB, large.peakMiB), 'MiB', { under: 1024 });
  },
};

/**
 * Pauses between runs would let compaction catch up untimed, so there is one long run.
 * @param {Options} options
 */
const putSeconds = ({ seconds, repeats }) => 2 * seconds * repeats;

/**
 * @param {Skerry} skerry
 * @param {number} size
 * @param {Options} options
 * @param {Report} report
 */
async function measureAtSize(skerry, size, options, report) {
  const keys = `${formatNumber(size)} keys`;
  // The warm-up and all preparation come before the load, so that nothing stands between it and the timing.
  const hotKeys = new Dataset({ size: Math.min(size, 100_000) });
  if (options.warmUpSeconds > 0) {
    await measureWrites(skerry, hotKeys, { ...options, warmUpSeconds: 0, seconds: options.warmUpSeconds, repeats: 1 });
  }
  const putOrder = new Dataset({ size, seed: 1 }).order;
  const values = hotKeys.entries().map(({ value }) => value);
  const putRequests = values.map((value) => skerry.putRequest({ key: KEY_PLACEHOLDER, value }));
  const puts = new Replay(skerry.endpoint, putRequests, putOrder);
  const gets = new Replay(skerry.endpoint, [skerry.getRequest(KEY_PLACEHOLDER)], new Dataset({ size, seed: 2 }).order);
  const dataset = new Dataset({ size });
  const audit = await auditWrites(skerry);

  const began = performance.now();
  await prefill(skerry, dataset);
  report.figure(`Load, ${keys}`, (size * 1000) / (performance.now() - began), 'keys/s');

  const putRun = await puts.run(putSeconds(options));
  report.rate(`PUT, ${keys}`, summarize(skerry, [putRun]), 'puts/s');
  await audit({ acknowledged: size + putRun.answered, inFlight: CONNECTIONS });

  const getsMeasured = await measure(skerry, options, (seconds) => gets.run(seconds));
  const overwritten = samplePositions(Math.min(size, surelyStored(putRun.answered))).map((position) => ({
    key: keyOf(putOrder[position]),
    value: values[position % values.length],
  }));
  await checkValues(skerry, overwritten);
  report.rate(`GET, ${keys}`, getsMeasured, 'gets/s');

  puts.discard();
  gets.discard();
  return { rate: putRun.rate, peakMiB: skerry.peakResidentMiB() };
}
