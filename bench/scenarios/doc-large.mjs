import { checkEqual } from '../load/checks.mjs';
import { samplePositions, scramble } from '../load/dataset.mjs';
import { auditTotal, Collection, MB, measureAdds, storeDocuments, sumOf } from '../load/documents.mjs';
import { PacketReplay } from '../load/packets.mjs';
import { measure, sharedAmong } from '../load/timing.mjs';
import { forEachConcurrently } from '../load/writes.mjs';
import { CONNECTIONS } from '../load/wrk.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { GCC } from '../system/gcc.mjs';

/** @import { Value } from '../load/documents.mjs' */
/** @import { Measurement } from '../load/timing.mjs' */
/** @import { Options } from '../options.mjs' */

/** @typedef {(skerry: Skerry, collection: Collection, options: Options) => Promise<Measurement>} Workload */

const TARGETS = 100_000;
const TIMESTAMP = 1_700_000_000_000;
/** The length of an array before the pushes, for each item of its document: about a tenth of the bytes. */
const ELEMENTS_PER_ITEM = 0.5;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'doc-large',
  summary: 'nested get, add and push in 10 documents of 1 MB and in one of 10 MB, against 1 KB',
  tools: [GCC],

  async run(options, report) {
    // All hold as many bytes, so that only the size of a document differs.
    const small = new Collection();
    const large = {
      '1 MB': new Collection({ name: 'large', size: 10, bytes: MB }),
      '10 MB': new Collection({ name: 'huge', size: 1, bytes: 10 * MB }),
    };
    const collections = [small, ...Object.values(large)];
    const skerry = await Skerry.start();
    for (const collection of collections) await storeDocuments(skerry, collection);

    const workloads = Object.entries({ get: measureGets, add: measureItemAdds, push: measurePushes });
    const brief = sharedAmong(options, workloads.length * collections.length);
    report.note(`Runs last ${brief.seconds} s.`);
    for (const [operation, workload] of workloads) {
      // A cold baseline would flatter the ratios, so it gets the whole warm-up.
      const baseline = await workload(skerry, small, { ...brief, warmUpSeconds: options.warmUpSeconds });
      report.rate(`${operation}, 1 KB`, baseline, 'ops/s');
      for (const [size, collection] of Object.entries(large)) {
        const measured = await workload(skerry, collection, brief);
        report.rate(`${operation}, ${size}`, measured, 'ops/s');
        report.target(`${operation}, ${size} / 1 KB`, measured.rate / baseline.rate, 'x', { atLeast: 0.5 });
      }
    }
  },
};

/**
 * Random items from all over the documents.
 * @param {Collection} collection
 */
function targetsIn({ order, size, itemCount }) {
  return Array.from({ length: TARGETS }, (_, at) => ({
    number: order[at % size],
    item: `k${scramble(at) % itemCount}`,
  }));
}

/** @type {Workload} */
async function measureGets(skerry, collection, options) {
  const session = await skerry.logIn();
  const targets = targetsIn(collection);
  const gets = targets.map(({ number, item }) => collection.packet('get', number, { path: `items.${item}` }));
  const replay = await PacketReplay.build(session, gets);
  const measurement = await measure(skerry, options, (seconds) => replay.run(seconds));

  const values = Array.from({ length: collection.size }, (_, number) => collection.valueFor(number));
  for (const position of samplePositions(TARGETS)) {
    const { number, item } = targets[position];
    checkEqual(await session.send(gets[position]), values[number].items[item], `${item} of document ${number}`);
  }
  return measurement;
}

/** @type {Workload} */
function measureItemAdds(skerry, collection, options) {
  const adds = targetsIn(collection).map(({ number, item }) =>
    collection.packet('add', number, { path: `items.${item}.qty` }),
  );
  const quantityIn = (/** @type {Value} */ { items }) => sumOf(Object.values(items), ({ qty }) => qty);
  return measureAdds(skerry, collection, adds, quantityIn, options);
}

/** @type {Workload} */
async function measurePushes(skerry, collection, options) {
  const session = await skerry.logIn();
  const { order, size, itemCount } = collection;
  const log = Array.from({ length: itemCount * ELEMENTS_PER_ITEM }, (_, at) => TIMESTAMP + at);
  const pushes = order.map((number) => collection.packet('push', number, { path: 'log', element: TIMESTAMP }));
  const replay = await PacketReplay.build(session, pushes);
  return measure(skerry, options, async (seconds) => {
    // Each run starts from the same arrays, or the documents would outgrow their nominal size.
    await forEachConcurrently(size, CONNECTIONS, (number) =>
      session.send(collection.packet('set', number, { path: 'log', value: log })),
    );
    const audit = await auditTotal(session, collection.name, (value) => value.log.length);
    const run = await replay.run(seconds);
    await audit({ acknowledged: run.answered, inFlight: 0 });
    return run;
  });
}
