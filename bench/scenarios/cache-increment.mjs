import { checkEqual } from '../load/checks.mjs';
import { Dataset, keyOf, samplePositions } from '../load/dataset.mjs';
import { sumOf } from '../load/documents.mjs';
import { PacketReplay } from '../load/packets.mjs';
import { measurePipelinedIncrements, PIPELINED, REDIS_BENCHMARK } from '../load/redis-benchmark.mjs';
import { measure } from '../load/timing.mjs';
import { Redis } from '../stores/redis.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { GCC } from '../system/gcc.mjs';
import { WS } from '../system/websocket.mjs';

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'cache-increment',
  summary: 'durable cache.increment, beside Redis INCR; both on 16 connections x 32 in flight',
  tools: [GCC, WS],
  peerTools: [...Redis.tools, REDIS_BENCHMARK],

  async run(options, report) {
    const dataset = new Dataset();
    const increments = await withServer(Skerry.start(), (skerry) => measureIncrements(skerry, dataset, options));
    report.rate('Skerry', increments, 'ops/s');
    if (options.alone) return;

    const peer = await withServer(Redis.start(), (redis) => measurePipelinedIncrements(redis, dataset, options));
    report.rate('Redis', peer, 'ops/s');
    report.target('Skerry / Redis', increments.rate / peer.rate, 'x', { atLeast: 0.3 });
  },
};

/**
 * @param {Skerry} skerry
 * @param {Dataset} dataset
 * @param {import('../options.mjs').Options} options
 */
async function measureIncrements(skerry, { order, size }, options) {
  const socket = await skerry.connect();
  const keys = Array.from(order, keyOf);
  const replay = await PacketReplay.build(
    socket,
    keys.map((key) => ({ action: 'cache.increment', payload: { key } })),
  );
  /** @type {number[]} */
  const answeredByRun = [];
  const measurement = await measure(skerry, options, async (seconds) => {
    const run = await replay.run(seconds, PIPELINED);
    answeredByRun.push(run.answered);
    return run;
  });

  // Every run starts the cycle anew, so each counter's exact value is known.
  for (const position of samplePositions(size)) {
    const key = keys[position];
    const expected = sumOf(answeredByRun, (answered) => Math.ceil((answered - position) / size));
    checkEqual((await socket.send({ action: 'cache.get', payload: { key } })) ?? 0, expected, key);
  }
  return measurement;
}
