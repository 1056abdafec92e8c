import { Collection, measureAdds, storeDocuments } from '../load/documents.mjs';
import { measureAtBest } from '../load/pgbench.mjs';
import { Postgres } from '../stores/postgres.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { GCC } from '../system/gcc.mjs';

const INCREMENT = `update docs
  set revision = revision + 1, doc = jsonb_set(doc, '{stats,count}', to_jsonb((doc #> '{stats,count}')::bigint + 1))
  where id = :id`;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'doc-add',
  summary: 'durable nested add, beside jsonb_set in PostgreSQL at its best client count',
  tools: [GCC],
  peerTools: Postgres.tools,

  async run(options, report) {
    const collection = new Collection();
    const adds = await withServer(Skerry.start(), async (skerry) => {
      await storeDocuments(skerry, collection);
      const packets = collection.order.map((number) => collection.packet('add', number, { path: 'stats.count' }));
      return measureAdds(skerry, collection, packets, ({ stats }) => stats.count, options);
    });
    report.rate('Skerry', adds, 'adds/s');
    if (options.alone) return;

    const updates = await withServer(Postgres.start(collection), (postgres) =>
      measureAtBest(postgres, { sql: INCREMENT, rows: collection.size, writes: true }, options),
    );
    report.rate(updates.label, updates, 'adds/s');
    report.target('Skerry / PostgreSQL', adds.rate / updates.rate, 'x', { atLeast: 3 });
  },
};
