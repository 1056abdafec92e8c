import { setTimeout as sleep } from 'node:timers/promises';
import { check } from '../errors.mjs';
import { newJob } from './jobs.mjs';
import { measure, percentile } from './timing.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { Server } from '../stores/store.mjs' */
/** @import { Job } from './jobs.mjs' */
/** @import { Run } from './timing.mjs' */

/**
 * @typedef {object} Listener
 * @property {(id: string, payload: unknown) => void} completed
 * @property {(error: unknown) => void} failed
 */

/**
 * A queue with a worker that does nothing to a job but complete it.
 * @typedef {object} WorkedQueue
 * @property {(job: Job) => Promise<unknown>} enqueue
 * @property {(completed: number) => Promise<void>} checkDrained Asks the server whether it agrees.
 * @property {() => unknown} close
 */

const PRODUCERS = 64;
const MAX_OUTSTANDING = 1024;
const DRAIN_TIMEOUT_SECONDS = 60;

/**
 * Times jobs from their enqueue to their completion, and checks that each is completed exactly once.
 * @param {Server} server
 * @param {(listener: Listener) => Promise<WorkedQueue>} openQueue
 * @param {Options} options
 */
export async function measureJobFlow(server, openQueue, options) {
  // The first job of all takes seconds to make, as the random text for payloads is built then.
  newJob();
  const flow = new JobFlow();
  const queue = await openQueue(flow);
  try {
    const measurement = await measure(server, options, (seconds) => flow.run(queue, seconds));
    await flow.unlessFailed(queue.checkDrained(flow.completions));
    return measurement;
  } finally {
    await queue.close();
  }
}

/** @implements {Listener} */
class JobFlow {
  completions = 0;
  /** @type {Map<string, {payload: string, sentAt: number}>} */
  #outstanding = new Map();
  /** @type {number[]} */
  #latenciesMs = [];
  /** @type {((value?: unknown) => void)[]} Each completion wakes one. */
  #sleepers = [];
  /** @type {(error: unknown) => void} */
  failed = () => {};
  /** @type {Promise<{error: unknown}>} */
  #failure = new Promise((resolve) => (this.failed = (error) => resolve({ error })));

  /** @type {Listener['completed']} */
  completed(id, payload) {
    const sent = this.#outstanding.get(id);
    if (!sent) return this.failed(new Error(`${id} was completed twice, or never enqueued`));
    if (sent.payload !== payload) return this.failed(new Error(`${id} came with the wrong payload`));
    this.#outstanding.delete(id);
    this.#latenciesMs.push(performance.now() - sent.sentAt);
    this.completions++;
    this.#sleepers.pop()?.();
  }

  /**
   * Enqueues for so long, and then waits for the last job. The wait is timed too.
   * @param {WorkedQueue} queue
   * @param {number} seconds
   * @returns {Promise<Run>}
   */
  async run(queue, seconds) {
    this.#latenciesMs = [];
    const began = performance.now();
    const overdue = sleep((seconds + DRAIN_TIMEOUT_SECONDS) * 1000, undefined, { ref: false });
    await this.unlessFailed(Promise.race([this.#produceAndDrain(queue, began + seconds * 1000), overdue]));
    const elapsedMs = performance.now() - began;
    check(this.#outstanding.size === 0, `${this.#outstanding.size} jobs were never completed`);
    const answered = this.#latenciesMs.length;
    return { answered, rate: (answered * 1000) / elapsedMs, p99Ms: percentile(this.#latenciesMs, 99) };
  }

  /** @param {Promise<unknown>} work */
  async unlessFailed(work) {
    const failure = await Promise.race([this.#failure, work.then(() => undefined)]);
    if (failure) throw failure.error;
  }

  /**
   * @param {WorkedQueue} queue
   * @param {number} deadline
   */
  async #produceAndDrain(queue, deadline) {
    const produce = async () => {
      while (performance.now() < deadline) {
        while (this.#outstanding.size >= MAX_OUTSTANDING) await this.#completion();
        const job = newJob();
        this.#outstanding.set(job.id, { payload: job.payload, sentAt: performance.now() });
        await queue.enqueue(job);
      }
    };
    await Promise.all(Array.from({ length: PRODUCERS }, produce));
    while (this.#outstanding.size > 0) await this.#completion();
  }

  #completion() {
    return new Promise((wake) => this.#sleepers.push(wake));
  }
}
