import { check } from '../errors.mjs';
import { ackCommand, checkCounts, claimCommand, CONCURRENCY, enqueueCommand, newJob } from '../load/jobs.mjs';
import { measure, percentile, sharedAmong } from '../load/timing.mjs';
import { loadInTransactions, MAX_TRANSACTION_STEPS, transactionOf } from '../load/transactions.mjs';
import { forEachConcurrently } from '../load/writes.mjs';
import { formatNumber } from '../report.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { WS } from '../system/websocket.mjs';

/** @import { Run } from '../load/timing.mjs' */
/** @import { Options } from '../options.mjs' */
/** @import { CommandSocket } from '../stores/command-socket.mjs' */

const ROUND_JOBS = 1000;
const HOUR_MS = 3_600_000;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'jobs-depth',
  summary: 'claim and ack with many waiting, finished, delayed or blocked jobs, against a short queue',
  tools: [WS],

  async run(options, report) {
    const depth = Math.floor(options.scaleKeys / 10);
    const brief = sharedAmong(options, 6);
    report.note(`Runs last ${brief.seconds} s.`);
    const skerry = await Skerry.start();
    const socket = await skerry.connect();
    const newQueue = (/** @type {string} */ name) => new Queue(skerry, socket, name);

    // The warm-up has a queue of its own, or it would fill the short one with finished jobs.
    await newQueue('warm-up').claimFor(options.warmUpSeconds);
    const baseline = await newQueue('short').measureClaims(brief);
    report.rate('Short queue', baseline, 'jobs/s');

    /** @type {(backlog: string, queue: Queue) => Promise<void>} */
    const compare = async (backlog, queue) => {
      const measured = await queue.measureClaims(brief);
      report.rate(`${formatNumber(depth)} ${backlog}`, measured, 'jobs/s');
      report.target(`With ${backlog} / short`, measured.rate / baseline.rate, 'x', { atLeast: 0.7 });
    };

    const deep = newQueue('deep');
    await deep.add(depth);
    await compare('waiting', deep);
    await deep.completeAll();
    await compare('finished', deep);

    const delayed = newQueue('delayed');
    await delayed.add(depth, { available_at_ms: Date.now() + HOUR_MS });
    await compare('delayed', delayed);

    const blocked = newQueue('blocked');
    await blocked.add(depth + 1, { ordering_key: 'one' });
    await blocked.leaseHead();
    await compare('blocked', blocked);
  },
};

/** A queue in Skerry, and what it should hold. */
class Queue {
  #skerry;
  #socket;
  #name;
  #counts = { ready: 0, leased: 0, completed: 0 };
  #lastSequence = 0;

  /**
   * @param {Skerry} skerry
   * @param {CommandSocket} socket
   * @param {string} name
   */
  constructor(skerry, socket, name) {
    this.#skerry = skerry;
    this.#socket = socket;
    this.#name = name;
  }

  /**
   * @param {number} count
   * @param {object} [fields]
   */
  async add(count, fields) {
    await loadInTransactions(this.#skerry, count, () => enqueueCommand(this.#name, newJob(), fields));
    this.#counts.ready += count;
  }

  async leaseHead() {
    await this.#socket.send(claimCommand(this.#name, { lease_ms: HOUR_MS }));
    this.#move(1, 'leased');
  }

  async completeAll() {
    const batches = Math.ceil(this.#counts.ready / MAX_TRANSACTION_STEPS);
    await forEachConcurrently(batches, 2, async () => {
      const { claims } = await this.#socket.send(claimCommand(this.#name, { limit: MAX_TRANSACTION_STEPS }));
      await this.#socket.send(transactionOf(claims.map(ackCommand)));
      this.#move(claims.length, 'completed');
    });
    check(this.#counts.ready === 0, `batch claims left ${this.#counts.ready} jobs in ${this.#name}`);
  }

  /** @param {Options} options */
  async measureClaims(options) {
    const measurement = await measure(this.#skerry, options, (seconds) => this.claimFor(seconds));
    await checkCounts(this.#skerry, this.#name, this.#counts);
    return measurement;
  }

  /**
   * Each round adds as many jobs as it then completes, so the depth holds. The adding is not timed.
   * @param {number} seconds
   * @returns {Promise<Run>}
   */
  async claimFor(seconds) {
    const latenciesMs = [];
    let timedMs = 0;
    for (const deadline = performance.now() + seconds * 1000; performance.now() < deadline;) {
      await this.add(ROUND_JOBS);
      const began = performance.now();
      latenciesMs.push(...(await this.#claimRound()));
      timedMs += performance.now() - began;
    }
    const answered = latenciesMs.length;
    return { answered, rate: (answered * 1000) / timedMs, p99Ms: percentile(latenciesMs, 99) };
  }

  /** Returns how long each claim took. */
  async #claimRound() {
    const sequences = Array(ROUND_JOBS).fill(0);
    const latenciesMs = Array(ROUND_JOBS).fill(0);
    await forEachConcurrently(ROUND_JOBS, CONCURRENCY, async (turn) => {
      const sentAt = performance.now();
      const claim = await this.#socket.send(claimCommand(this.#name));
      latenciesMs[turn] = performance.now() - sentAt;
      const { job } = claim;
      check(job?.ordering_key === null && job.available_at_ms <= Date.now(), 'a claim gave no job, or one held back');
      sequences[turn] = job.sequence;
      await this.#socket.send(ackCommand(claim));
    });
    for (const sequence of sequences) {
      check(sequence > this.#lastSequence, 'a job was claimed twice or out of turn');
      this.#lastSequence = sequence;
    }
    this.#move(ROUND_JOBS, 'completed');
    return latenciesMs;
  }

  /**
   * @param {number} count
   * @param {'leased' | 'completed'} status
   */
  #move(count, status) {
    this.#counts.ready -= count;
    this.#counts[status] += count;
  }
}
