import { messageOf } from '../errors.mjs';
import { Dataset } from '../load/dataset.mjs';
import { measureReads } from '../load/reads.mjs';
import { measureWrites } from '../load/writes.mjs';
import { WRK } from '../load/wrk.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { Webdis } from '../stores/webdis.mjs';

/** @import { Measurement } from '../load/timing.mjs' */
/** @import { BatchStore } from '../stores/store.mjs' */

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'kv-large',
  summary: 'PUT and GET of 1 MiB values over 256 keys, beside Webdis on Redis',
  tools: [WRK],
  peerTools: Webdis.tools,

  async run(options, report) {
    const dataset = new Dataset({ size: 256, valueBytes: 2 ** 20 });
    /** @type {Record<string, (store: BatchStore) => Promise<Measurement>>} */
    const workloads = {
      PUT: (store) => measureWrites(store, dataset, options),
      GET: (store) => measureReads(store, dataset, options),
    };

    for (const [method, workload] of Object.entries(workloads)) {
      const skerry = await withServer(Skerry.start(), workload);
      report.rate(`Skerry, ${method}`, skerry, 'MiB/s');
      if (options.alone) continue;
      try {
        const webdis = await withServer(Webdis.start(), workload);
        report.rate(`Webdis + Redis, ${method}`, webdis, 'MiB/s');
        report.figure(`Skerry / Webdis, ${method}`, skerry.rate / webdis.rate, 'x');
      } catch (error) {
        // No target rests on this peer, and its limits are no fault of Skerry's.
        report.note(`Webdis did not cope with ${method}: ${messageOf(error)}`);
      }
    }
  },
};
