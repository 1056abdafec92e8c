import { check } from '../errors.mjs';
import { checkEqual } from '../load/checks.mjs';
import { measurePuts } from '../load/document-puts.mjs';
import { Collection, storeDocuments } from '../load/documents.mjs';
import { measureAtBest } from '../load/pgbench.mjs';
import { measure } from '../load/timing.mjs';
import { Replay, WRK } from '../load/wrk.mjs';
import { Postgres } from '../stores/postgres.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';

/** @import { Options } from '../options.mjs' */

const SELECT = 'select revision, doc from docs where id = :id';
const UPSERT = `insert into docs (id, doc) values (:id, :doc)
  on conflict (id) do update set revision = docs.revision + 1, doc = excluded.doc`;

const PEER_VALUES = 10;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'doc-http',
  summary: 'document.get, and durable document.put with one index, beside PostgreSQL at its best',
  tools: [WRK],
  peerTools: Postgres.tools,

  async run(options, report) {
    const collection = new Collection();
    const own = await withServer(Skerry.start(), async (skerry) => {
      await skerry.resultOf(collection.command('index.create', { name: 'by_owner', fields: ['owner'] }));
      await storeDocuments(skerry, collection);
      const gets = await measureGets(skerry, collection, options);
      report.rate('Skerry', gets, 'gets/s');
      const puts = await measurePuts(skerry, collection, options);
      await checkIndex(skerry, collection);
      report.rate('Skerry', puts, 'puts/s');
      return { gets, puts };
    });
    if (options.alone) return;

    const { gets, puts } = await withServer(Postgres.start(collection), (peer) =>
      measurePeer(peer, collection, options),
    );
    report.rate(gets.label, gets, 'gets/s');
    report.rate(puts.label, puts, 'puts/s');
    report.target('Skerry / PostgreSQL, get', own.gets.rate / gets.rate, 'x', { atLeast: 1.5 });
    report.target('Skerry / PostgreSQL, put', own.puts.rate / puts.rate, 'x', { atLeast: 2.5 });
  },
};

/**
 * @param {Skerry} skerry
 * @param {Collection} collection
 * @param {Options} options
 */
async function measureGets(skerry, collection, options) {
  const requests = collection.order.map((number) => skerry.commandRequest(collection.getCommand(number)));
  const replay = new Replay(skerry.endpoint, requests);
  const measurement = await measure(skerry, options, (seconds) => replay.run(seconds));
  for (const number of collection.sample()) {
    const { value } = await skerry.resultOf(collection.getCommand(number));
    checkEqual(value, collection.valueFor(number), `document ${number}`);
  }
  return measurement;
}

/**
 * @param {Skerry} skerry
 * @param {Collection} collection
 */
async function checkIndex(skerry, collection) {
  for (const number of collection.sample()) {
    const { value } = await skerry.resultOf(collection.getCommand(number));
    const filter = { owner: value.owner, 'stats.count': value.stats.count };
    const { documents } = await skerry.resultOf(collection.command('document.query', { filter }));
    const found = documents.some((/** @type {{id: string}} */ { id }) => id === String(number));
    check(found, `the index does not lead to document ${number}`);
  }
}

/**
 * @param {Postgres} postgres
 * @param {Collection} collection
 * @param {Options} options
 */
async function measurePeer(postgres, collection, options) {
  const rows = collection.size;
  await postgres.query("create index on docs ((doc ->> 'owner'))");
  const gets = await measureAtBest(postgres, { sql: SELECT, rows, writes: false }, options);
  const [number] = collection.order;
  const stored = await postgres.query(`select doc from docs where id = ${number}`);
  checkEqual(JSON.parse(stored), collection.valueFor(number), `row ${number}`);

  const values = Array.from({ length: PEER_VALUES }, (_, index) => collection.valueFor(index, 1));
  return { gets, puts: await measureAtBest(postgres, { sql: UPSERT, rows, values, writes: true }, options) };
}
