import { measureJobFlow } from '../load/job-flow.mjs';
import { BULLMQ, IOREDIS, openBullQueue } from '../stores/bullmq.mjs';
import { Redis } from '../stores/redis.mjs';
import { openSdkQueue } from '../stores/sdk-queue.mjs';
import { SDK } from '../stores/sdk.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { versionOf } from '../system/tools.mjs';

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'jobs',
  summary: 'enqueue singly, claim and complete through the SDK, with 64 producers and 64 jobs in hand, beside BullMQ',
  tools: [SDK],
  peerTools: [...Redis.tools, BULLMQ, IOREDIS],

  async run(options, report) {
    const jobs = await withServer(Skerry.start(), (skerry) =>
      measureJobFlow(skerry, (listener) => openSdkQueue(skerry, listener), options),
    );
    report.rate('Skerry, TypeScript SDK', jobs, 'jobs/s');
    if (options.alone) return;

    const peer = await withServer(Redis.start(), (redis) =>
      measureJobFlow(redis, (listener) => openBullQueue(redis, listener), options),
    );
    report.rate(`BullMQ ${versionOf(BULLMQ)} on Redis`, peer, 'jobs/s');
    report.target('Skerry / BullMQ', jobs.rate / peer.rate, 'x', { atLeast: 2 });
  },
};
