import { checkEqual } from '../load/checks.mjs';
import { auditRevisions, checkDocument, Collection, MB, storeDocuments, sumOf } from '../load/documents.mjs';
import { PacketReplay } from '../load/packets.mjs';
import { measure, sharedAmong } from '../load/timing.mjs';
import { transactionOf } from '../load/transactions.mjs';
import { CONNECTIONS, Replay, WRK } from '../load/wrk.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { GCC } from '../system/gcc.mjs';

/** @import { Value } from '../load/documents.mjs' */
/** @import { Measurement } from '../load/timing.mjs' */
/** @import { Options } from '../options.mjs' */

/** @typedef {(skerry: Skerry, collection: Collection, options: Options) => Promise<Measurement>} Workload */

const ALONE = { connections: 1 };
const PATCHES_PER_TRANSFER = 2;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'doc-other',
  summary: 'all, aggregates and whole documents of 5 MB on one connection; transactions on 64',
  tools: [WRK, GCC],

  async run(options, report) {
    const small = new Collection();
    const large = new Collection({ name: 'large', size: 1, bytes: 5 * MB });
    const skerry = await Skerry.start();
    for (const collection of [small, large]) await storeDocuments(skerry, collection);

    // The reads of a collection come before its writes, as they are checked against generation 0.
    const timings = [
      { label: 'all, 10,000 documents', workload: measureAll, collection: small },
      { label: 'Aggregate, 10,000 in 100 groups', workload: measureAggregates, collection: small },
      { label: 'Transaction of two patches', workload: measureTransfers, collection: small },
      { label: 'Whole get, 5 MB', workload: measureWholeGets, collection: large },
      { label: 'Whole set, 5 MB', workload: measureWholeSets, collection: large },
    ];
    const brief = sharedAmong(options, timings.length);
    report.note(`Runs last ${brief.seconds} s.`);
    for (const { label, workload, collection } of timings) {
      report.rate(label, await workload(skerry, collection, brief), 'ops/s');
    }
  },
};

/** @param {Value} value */
const countOf = ({ stats }) => stats.count;

/** @type {Workload} */
async function measureAll(skerry, collection, options) {
  const session = await skerry.logIn();
  const all = { operation: 'all', table: collection.name };
  const replay = await PacketReplay.build(session, [all]);
  const measurement = await measure(skerry, options, (seconds) => replay.run(seconds, ALONE));
  const ids = collection.order.map(String).sort();
  checkEqual(
    await session.send(all),
    ids.map((id) => ({ id, value: collection.valueFor(Number(id)) })),
    'all',
  );
  return measurement;
}

/** @type {Workload} */
async function measureAggregates(skerry, collection, options) {
  const values = { documents: { op: 'count' }, total: { op: 'sum', field: 'stats.count' } };
  const aggregate = collection.command('document.aggregate', { group_by: ['owner'], values });
  const replay = new Replay(skerry.endpoint, [skerry.commandRequest(aggregate)]);
  const measurement = await measure(skerry, options, (seconds) => replay.run(seconds, ALONE.connections));

  const stored = collection.order.map((number) => collection.valueFor(number));
  const { groups } = await skerry.resultOf(aggregate);
  checkEqual(groups.length, collection.owners, 'the number of groups');
  for (const { key, values } of groups) {
    const members = stored.filter(({ owner }) => owner === key[0]);
    checkEqual(values, { documents: members.length, total: sumOf(members, countOf) }, `the group of ${key}`);
  }
  return measurement;
}

/** @type {Workload} */
async function measureTransfers(skerry, collection, options) {
  const session = await skerry.logIn();
  const total = async () => sumOf(await session.valuesIn(collection.name), countOf);
  const totalAtStart = await total();
  const audit = await auditRevisions(skerry, collection);

  /** @type {(number: number, value: number) => import('../stores/skerry.mjs').Command} */
  const add = (number, value) =>
    collection.command('document.patch', { id: String(number), ops: [{ op: 'add', path: 'stats.count', value }] });
  const transfers = collection.order.map((payer, payee) => transactionOf([add(payer, -1), add(payee, 1)]));
  const replay = new Replay(
    skerry.endpoint,
    transfers.map((transfer) => skerry.commandRequest(transfer)),
  );
  const measurement = await measure(skerry, options, async (seconds) => {
    const run = await replay.run(seconds);
    await audit({ acknowledged: run.answered * PATCHES_PER_TRANSFER, inFlight: CONNECTIONS * PATCHES_PER_TRANSFER });
    return run;
  });
  checkEqual(await total(), totalAtStart, 'the total after the transfers');
  return measurement;
}

/** @type {Workload} */
async function measureWholeGets(skerry, collection, options) {
  const session = await skerry.logIn();
  const replay = await PacketReplay.build(session, [collection.packet('get', 0)]);
  const measurement = await measure(skerry, options, (seconds) => replay.run(seconds, ALONE));
  await checkDocument(session, collection, 0);
  return measurement;
}

/** @type {Workload} */
async function measureWholeSets(skerry, collection, options) {
  const session = await skerry.logIn();
  const generations = [1, 2];
  const sets = generations.map((generation) =>
    collection.packet('set', 0, { value: collection.valueFor(0, generation) }),
  );
  const replay = await PacketReplay.build(session, sets);
  return measure(skerry, options, async (seconds) => {
    const run = await replay.run(seconds, ALONE);
    await checkDocument(session, collection, 0, generations[(run.answered - 1) % generations.length]);
    return run;
  });
}
