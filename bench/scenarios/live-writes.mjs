import { measurePuts } from '../load/document-puts.mjs';
import { Collection, storeDocuments } from '../load/documents.mjs';
import { EQUALITY, LiveQueries, RANGE } from '../load/live-queries.mjs';
import { WRK } from '../load/wrk.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { WS } from '../system/websocket.mjs';

/** @import { QueryKind } from '../load/live-queries.mjs' */
/** @import { Options } from '../options.mjs' */

const SHAPE = { sockets: 100, perSocket: 100 };

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'live-writes',
  summary: 'document.put under 10,000 distinct live queries that it does not match, against none',
  tools: [WRK, WS],

  async run(options, report) {
    const unwatched = await measureWatchedPuts(options);
    report.rate('Skerry, no live queries', unwatched, 'puts/s');
    for (const [label, kind] of Object.entries({ equalities: EQUALITY, ranges: RANGE })) {
      const watched = await measureWatchedPuts(options, kind);
      report.rate(`Skerry, 10,000 ${label}`, watched, 'puts/s');
      report.target(`With ${label} / with none`, watched.rate / unwatched.rate, 'x', { atLeast: 0.8 });
    }
  },
};

/**
 * Each timing has a fresh server, so that all are equally warm.
 * @param {Options} options
 * @param {QueryKind} [kind]
 */
function measureWatchedPuts(options, kind) {
  const collection = new Collection();
  return withServer(Skerry.start(), async (skerry) => {
    // Snapshots of an empty collection need no index, whose upkeep would hide some of the queries' cost.
    const queries = kind && (await LiveQueries.open(skerry, collection, kind, SHAPE));
    await storeDocuments(skerry, collection);
    const puts = await measurePuts(skerry, collection, options);
    await queries?.checkLive();
    return puts;
  });
}
