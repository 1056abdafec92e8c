import { checkEqual } from '../load/checks.mjs';
import { Dataset, keyOf, samplePositions } from '../load/dataset.mjs';
import { measure } from '../load/timing.mjs';
import { prefill } from '../load/writes.mjs';
import { Replay, WRK } from '../load/wrk.mjs';
import { formatNumber } from '../report.mjs';
import { Skerry } from '../stores/skerry.mjs';

const CHECKED_PAGES = 20;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'kv-scan',
  summary: 'pages of 100 and 1,000 items from random starts',
  tools: [WRK],

  async run(options, report) {
    const dataset = new Dataset();
    const skerry = await Skerry.start();
    await prefill(skerry, dataset);

    for (const limit of [100, 1000]) {
      const starts = [...dataset.order].filter((start) => start + limit <= dataset.size);
      const requests = starts.map((start) => ({ method: 'GET', path: `/v1/kv?start=${keyOf(start)}&limit=${limit}` }));
      const replay = new Replay(skerry.endpoint, requests);
      const pages = await measure(skerry, options, (seconds) => replay.run(seconds));

      for (const position of samplePositions(starts.length, CHECKED_PAGES)) {
        const { items } = await skerry.endpoint.json(requests[position]);
        const keyNumbers = Array.from({ length: limit }, (_, offset) => starts[position] + offset);
        const expected = keyNumbers.map((number) => ({ key: keyOf(number), value: dataset.valueFor(number) }));
        checkEqual(items, expected, requests[position].path);
      }
      report.rate(`Skerry, pages of ${formatNumber(limit)}`, pages, 'items/s', limit);
    }
  },
};
