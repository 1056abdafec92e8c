import { setTimeout as sleep } from 'node:timers/promises';
import { Collection } from '../load/documents.mjs';
import { checkChange, EQUALITY, LiveQueries } from '../load/live-queries.mjs';
import { median, percentile } from '../load/timing.mjs';
import { formatNumber } from '../report.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { WS } from '../system/websocket.mjs';

/** Lets the server fall idle before each write. */
const PAUSE_MS = 3;
const SETTLE_SECONDS = 1;
const WARM_UP_SOCKETS = 16;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'live-latency',
  summary: 'on an idle server, from sending a document.put to the arrival of its live frame',
  tools: [WS],

  async run(options, report) {
    const collection = new Collection();
    const skerry = await Skerry.start();
    const writer = await skerry.connect();
    const queries = await LiveQueries.open(skerry, collection, EQUALITY, { sockets: WARM_UP_SOCKETS });
    await queries.checkLive();

    /** @type {(query: number, seconds: number, pauseMs?: number) => Promise<number[]>} */
    const sampleDelays = async (query, seconds, pauseMs) => {
      const arrival = async () => ({ frame: await queries.sockets[query].expect('changes'), at: performance.now() });
      const delays = [];
      for (const deadline = performance.now() + seconds * 1000; performance.now() < deadline;) {
        const { document, command } = queries.matchingPut(query, collection.valueFor(delays.length));
        if (pauseMs) await sleep(pauseMs);
        const sentAt = performance.now();
        const [{ frame, at }] = await Promise.all([arrival(), writer.send(command)]);
        checkChange(frame, 'updated', document);
        delays.push(at - sentAt);
      }
      return delays;
    };

    // The timed load is too light to get the server's code compiled.
    await Promise.all(queries.sockets.map((_, query) => sampleDelays(query, options.warmUpSeconds)));
    await sampleDelays(0, SETTLE_SECONDS, PAUSE_MS);
    const delays = await sampleDelays(0, options.seconds * options.repeats, PAUSE_MS);
    report.figure('Write sent to frame received, p50', median(delays), 'ms', `of ${formatNumber(delays.length)} puts`);
    report.target('Write sent to frame received, p99', percentile(delays, 99), 'ms', { under: 5 });
  },
};
