import { Dataset } from '../load/dataset.mjs';
import { measureReads } from '../load/reads.mjs';
import { WRK } from '../load/wrk.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { Webdis } from '../stores/webdis.mjs';

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'kv-get',
  summary: 'GET of stored keys, beside Webdis on Redis',
  tools: [WRK],
  peerTools: Webdis.tools,

  async run(options, report) {
    /** @param {import('../stores/store.mjs').BatchStore} store */
    const getRate = async (store) => {
      const gets = await measureReads(store, new Dataset(), options);
      report.rate(store.name, gets, 'gets/s');
      return gets.rate;
    };

    const skerry = await withServer(Skerry.start(), getRate);
    if (options.alone) return;
    const webdis = await withServer(Webdis.start(), getRate);
    report.target('Skerry / Webdis', skerry / webdis, 'x', { atLeast: 1.25 });
  },
};
