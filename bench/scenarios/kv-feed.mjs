import { setTimeout as sleep } from 'node:timers/promises';
import { check } from '../errors.mjs';
import { Dataset } from '../load/dataset.mjs';
import { measure, median, percentile } from '../load/timing.mjs';
import { prefill } from '../load/writes.mjs';
import { Replay, WRK } from '../load/wrk.mjs';
import { formatNumber } from '../report.mjs';
import { Skerry } from '../stores/skerry.mjs';

const PAGE_SIZE = 1000;
/** Time for a poll to reach the server and start waiting, before the write that wakes it is sent. */
const POLL_HEAD_START_MS = 3;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'kv-feed',
  summary: 'the change feed in pages of 1,000, and the delay from a PUT to a waiting poll',
  tools: [WRK],

  async run(options, report) {
    const dataset = new Dataset();
    const skerry = await Skerry.start();
    await prefill(skerry, dataset);

    const replay = new Replay(skerry.endpoint, await checkWholeFeed(skerry, dataset));
    const pages = await measure(skerry, options, (seconds) => replay.run(seconds));
    await checkWholeFeed(skerry, dataset);
    report.rate('Skerry, pages of 1,000', pages, 'changes/s', PAGE_SIZE);

    await pollDelaysMs(skerry, dataset, options.warmUpSeconds);
    const delays = await pollDelaysMs(skerry, dataset, options.seconds);
    const details = `p99 ${formatNumber(percentile(delays, 99))} ms, of ${formatNumber(delays.length)} polls`;
    report.figure('Skerry, PUT sent to poll answered', median(delays), 'ms', details);
  },
};

/** @param {string} query */
const feedRequest = (query) => ({ method: 'GET', path: `/v1/changes?${query}` });

/**
 * Checks that the feed holds each entry once, in full pages, and returns the request for each page.
 * @param {Skerry} skerry
 * @param {Dataset} dataset
 */
async function checkWholeFeed(skerry, dataset) {
  const unseen = new Map(dataset.entries().map(({ key, value }) => [key, value]));
  const requests = [];
  let cursor = 'oldest';
  let lastSequence = 0;
  while (unseen.size > 0) {
    const request = feedRequest(`from=${cursor}&limit=${PAGE_SIZE}`);
    const { changes, next } = await skerry.endpoint.json(request);
    check(changes.length === PAGE_SIZE, `${request.path} gave ${changes.length} changes`);
    for (const { sequence, op, key, value } of changes) {
      const right = sequence > lastSequence && op === 'put' && unseen.get(key) === value;
      check(right && unseen.delete(key), `change ${sequence} of the feed is wrong`);
      lastSequence = sequence;
    }
    requests.push(request);
    cursor = next;
  }
  return requests;
}

/**
 * @param {Skerry} skerry
 * @param {Dataset} dataset
 * @param {number} seconds
 */
async function pollDelaysMs(skerry, dataset, seconds) {
  const { endpoint } = skerry;
  const delays = [];
  let { next: cursor } = await endpoint.json(feedRequest('from=head'));
  for (const deadline = performance.now() + seconds * 1000; performance.now() < deadline;) {
    const entry = dataset.entryAt(delays.length % dataset.size, 1);
    const poll = async () => ({
      page: await endpoint.json(feedRequest(`from=${cursor}&wait=30s`)),
      answeredAt: performance.now(),
    });
    const put = async () => {
      await sleep(POLL_HEAD_START_MS);
      const sentAt = performance.now();
      await endpoint.send(skerry.putRequest(entry));
      return sentAt;
    };
    const [{ page, answeredAt }, sentAt] = await Promise.all([poll(), put()]);
    const [change, ...others] = page.changes;
    const right = change?.key === entry.key && change.value === entry.value && others.length === 0;
    check(right, `a waiting poll was not answered with just the put of ${entry.key}`);
    delays.push(answeredAt - sentAt);
    cursor = page.next;
  }
  return delays;
}
