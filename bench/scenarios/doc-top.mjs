import { check } from '../errors.mjs';
import { checkEqual } from '../load/checks.mjs';
import { samplePositions } from '../load/dataset.mjs';
import { Collection, storeDocuments } from '../load/documents.mjs';
import { measure, sharedAmong } from '../load/timing.mjs';
import { Replay, WRK } from '../load/wrk.mjs';
import { formatNumber } from '../report.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';

const TOP = 10;
const DOCUMENT_BYTES = 128;
const OWNERS = 100;
const CHECKED_OWNERS = 10;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'doc-top',
  summary: "the top 10 of one owner's small documents by an index, among many against a tenth as many",
  tools: [WRK],

  async run(options, report) {
    const brief = sharedAmong(options, 2);
    report.note(`Runs last ${brief.seconds} s.`);
    /** @param {number} size */
    const rateAmong = async (size) => {
      const collection = new Collection({ size: Math.floor(size), bytes: DOCUMENT_BYTES, owners: OWNERS });
      const queries = await withServer(Skerry.start(), (skerry) => measureQueries(skerry, collection, brief));
      report.rate(`Skerry, ${formatNumber(collection.size)} documents`, queries, 'queries/s');
      return queries.rate;
    };
    const small = await rateAmong(options.scaleKeys / 100);
    const large = await rateAmong(options.scaleKeys / 10);
    report.target('Larger / smaller', large / small, 'x', { atLeast: 0.7 });
  },
};

/**
 * @param {Skerry} skerry
 * @param {Collection} collection
 * @param {import('../options.mjs').Options} options
 */
async function measureQueries(skerry, collection, options) {
  await skerry.resultOf(collection.command('index.create', { name: 'ranking', fields: ['owner', 'stats.count'] }));
  await storeDocuments(skerry, collection);
  const queries = Array.from({ length: OWNERS }, (_, owner) => ({
    filter: { owner: collection.ownerOf(owner) },
    sort: { field: 'stats.count', direction: 'desc' },
    limit: TOP,
    count: false,
  }));
  const plan = await skerry.resultOf(collection.command('document.explain', queries[0]));
  check(plan.sorted_by_index, 'the query is not sorted by its index');

  const commands = queries.map((query) => collection.command('document.query', query));
  const replay = new Replay(
    skerry.endpoint,
    commands.map((command) => skerry.commandRequest(command)),
  );
  const measurement = await measure(skerry, options, (seconds) => replay.run(seconds));
  for (const owner of samplePositions(OWNERS, CHECKED_OWNERS)) {
    const { documents } = await skerry.resultOf(commands[owner]);
    const top = documents.map((/** @type {{id: string, value: unknown}} */ { id, value }) => ({ id, value }));
    checkEqual(top, topOf(collection, owner), `the top ${TOP} of ${collection.ownerOf(owner)}`);
  }
  return measurement;
}

/**
 * @param {Collection} collection
 * @param {number} owner
 */
function topOf(collection, owner) {
  return collection.order
    .filter((number) => number % OWNERS === owner)
    .map((number) => ({ id: String(number), value: collection.valueFor(number) }))
    .sort((a, b) => b.value.stats.count - a.value.stats.count || (a.id < b.id ? 1 : -1))
    .slice(0, TOP);
}
