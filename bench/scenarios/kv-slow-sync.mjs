import { check } from '../errors.mjs';
import { Dataset } from '../load/dataset.mjs';
import { measureWrites } from '../load/writes.mjs';
import { CONNECTIONS, WRK } from '../load/wrk.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { GCC } from '../system/gcc.mjs';
import { buildSlowSync } from '../system/slow-sync.mjs';

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'kv-slow-sync',
  summary: 'durable PUT with every flush 1 ms slower, 64 connections against one',
  tools: [WRK, GCC],

  async run(options, report) {
    const dataset = new Dataset();
    const { env, countDelayedSyncs } = await buildSlowSync();
    const skerry = await Skerry.start({ env });

    const many = await measureWrites(skerry, dataset, options);
    report.rate(`Skerry, ${CONNECTIONS} connections`, many, 'puts/s');

    const writesBefore = await skerry.countWrites();
    const syncsBefore = countDelayedSyncs();
    const one = await measureWrites(skerry, dataset, { ...options, warmUpSeconds: 0 }, { connections: 1 });
    const writes = (await skerry.countWrites()) - writesBefore;
    const syncs = countDelayedSyncs() - syncsBefore;
    // A lone client has nobody to share a flush with, so each of its writes must wait for one.
    check(syncs >= writes, `only ${syncs} flushes were delayed for the ${writes} writes of one client`);
    check(one.fastestRate < 1000, 'one client got its answers in under 1 ms, so before the flush had ended');
    report.rate('Skerry, 1 connection', one, 'puts/s');

    report.target(`${CONNECTIONS} connections / 1`, many.rate / one.rate, 'x', { atLeast: 25 });
  },
};
