import { Dataset } from '../load/dataset.mjs';
import { measurePipelinedSets, REDIS_BENCHMARK } from '../load/redis-benchmark.mjs';
import { measureWrites } from '../load/writes.mjs';
import { WRK } from '../load/wrk.mjs';
import { Redis } from '../stores/redis.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';

const BATCH_SIZE = 1000;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'kv-batch',
  summary: 'durable batches of 1,000 puts, beside Redis SET on 16 connections x 32 pipelined',
  tools: [WRK],
  peerTools: [...Redis.tools, REDIS_BENCHMARK],

  async run(options, report) {
    const dataset = new Dataset();
    const batches = await withServer(Skerry.start(), (skerry) => {
      const batch = { size: BATCH_SIZE, requestOf: skerry.batchRequest.bind(skerry) };
      return measureWrites(skerry, dataset, options, { batch });
    });
    report.rate('Skerry', batches, 'keys/s', BATCH_SIZE);
    if (options.alone) return;

    const sets = await withServer(Redis.start(), (redis) => measurePipelinedSets(redis, dataset, options));
    report.rate('Redis', sets, 'keys/s');
    report.target('Skerry / Redis', (batches.rate * BATCH_SIZE) / sets.rate, 'x', { atLeast: 0.7 });
  },
};
