import { checkValues } from '../load/checks.mjs';
import { Dataset } from '../load/dataset.mjs';
import { PacketReplay } from '../load/packets.mjs';
import { measurePipelinedSets, PIPELINED, REDIS_BENCHMARK } from '../load/redis-benchmark.mjs';
import { measure } from '../load/timing.mjs';
import { Redis } from '../stores/redis.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { GCC } from '../system/gcc.mjs';

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'doc-set',
  summary: 'durable path set of 256 B values, beside Redis SET; both on 16 connections x 32 in flight',
  tools: [GCC],
  peerTools: [...Redis.tools, REDIS_BENCHMARK],

  async run(options, report) {
    const dataset = new Dataset();
    const sets = await withServer(Skerry.start(), (skerry) => measureSets(skerry, dataset, options));
    report.rate('Skerry', sets, 'sets/s');
    if (options.alone) return;

    const peer = await withServer(Redis.start(), (redis) => measurePipelinedSets(redis, dataset, options));
    report.rate('Redis', peer, 'sets/s');
    report.target('Skerry / Redis', sets.rate / peer.rate, 'x', { atLeast: 0.4 });
  },
};

/**
 * @param {Skerry} skerry
 * @param {Dataset} dataset
 * @param {import('../options.mjs').Options} options
 */
async function measureSets(skerry, dataset, options) {
  const session = await skerry.logIn();
  const reader = { name: skerry.name, read: (/** @type {string} */ key) => session.send({ operation: 'get', key }) };
  let generation = 0;
  return measure(skerry, options, async (seconds) => {
    const sets = dataset.entries(0, dataset.size, ++generation).map((entry) => ({ operation: 'set', ...entry }));
    const replay = await PacketReplay.build(session, sets);
    const run = await replay.run(seconds, PIPELINED);
    replay.discard();
    await checkValues(reader, dataset.sample(run.answered, generation));
    return run;
  });
}
