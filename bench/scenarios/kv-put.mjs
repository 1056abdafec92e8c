import { Dataset } from '../load/dataset.mjs';
import { measureWrites } from '../load/writes.mjs';
import { WRK } from '../load/wrk.mjs';
import { Etcd } from '../stores/etcd.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { Webdis } from '../stores/webdis.mjs';

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'kv-put',
  summary: 'durable PUT, beside Webdis on Redis and the JSON gateway of etcd',
  tools: [WRK],
  peerTools: [...Webdis.tools, ...Etcd.tools],

  async run(options, report) {
    const dataset = new Dataset();
    /** @param {import('../stores/store.mjs').Store} store */
    const putRate = async (store) => {
      const puts = await measureWrites(store, dataset, options);
      report.rate(store.name, puts, 'puts/s');
      return puts.rate;
    };

    const skerry = await withServer(Skerry.start(), putRate);
    if (options.alone) return;
    const webdis = await withServer(Webdis.start(), putRate);
    const etcd = await withServer(Etcd.start(), putRate);
    report.target('Skerry / Webdis', skerry / webdis, 'x', { atLeast: 1 });
    report.target('Skerry / etcd', skerry / etcd, 'x', { atLeast: 5 });
  },
};
