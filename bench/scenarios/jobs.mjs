import { measureJobFlow } from '../load/job-flow.mjs';
import { sharedAmong } from '../load/timing.mjs';
import { BULLMQ, IOREDIS, openBullQueue } from '../stores/bullmq.mjs';
import { openPullQueue } from '../stores/pull-queue.mjs';
import { Redis } from '../stores/redis.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { versionOf } from '../system/tools.mjs';
import { WS } from '../system/websocket.mjs';

/** @import { Options } from '../options.mjs' */

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'jobs',
  summary: 'enqueue singly, claim and complete, with 64 producers and 64 jobs in hand, beside BullMQ',
  tools: [WS],
  peerTools: [...Redis.tools, BULLMQ, IOREDIS],

  async run(options, report) {
    const jobs = await withServer(Skerry.start(), async (skerry) => {
      /** @type {(settings: {queue: string, batched: boolean}, timing: Options) => ReturnType<typeof measureJobFlow>} */
      const measureQueue = (settings, timing) =>
        measureJobFlow(skerry, (listener) => openPullQueue(skerry, settings, listener), timing);

      const batched = await measureQueue({ queue: 'batched', batched: true }, options);
      report.rate('Skerry, job.claim_batch', batched, 'jobs/s');
      const brief = sharedAmong(options, 4);
      const single = await measureQueue({ queue: 'single', batched: false }, brief);
      report.rate(`Skerry, job.claim, runs of ${brief.seconds} s`, single, 'jobs/s');
      return batched;
    });
    if (options.alone) return;

    const peer = await withServer(Redis.start(), (redis) =>
      measureJobFlow(redis, (listener) => openBullQueue(redis, listener), options),
    );
    report.rate(`BullMQ ${versionOf(BULLMQ)} on Redis`, peer, 'jobs/s');
    report.target('Skerry in batches / BullMQ', jobs.rate / peer.rate, 'x', { atLeast: 2 });
  },
};
