import { check } from '../errors.mjs';
import { CONCURRENCY } from '../load/jobs.mjs';
import { HOST } from '../system/http.mjs';
import { npmPackage } from '../system/tools.mjs';

/** @import { Listener, WorkedQueue } from '../load/job-flow.mjs' */
/** @import { Redis } from './redis.mjs' */

export const BULLMQ = npmPackage('BullMQ');
export const IOREDIS = npmPackage('ioredis');

const QUEUE = 'work';

/**
 * @param {Redis} redis
 * @param {Listener} listener
 * @returns {Promise<WorkedQueue>}
 */
export async function openBullQueue(redis, listener) {
  const { Queue, Worker } = await import('bullmq');
  const connection = { host: HOST, port: redis.port };
  const queue = new Queue(QUEUE, { connection, defaultJobOptions: { removeOnComplete: true } });
  const worker = new Worker(QUEUE, async () => {}, { connection, concurrency: CONCURRENCY });
  queue.on('error', (error) => listener.failed(error));
  worker.on('error', (error) => listener.failed(error));
  worker.on('failed', (_job, error) => listener.failed(error));
  worker.on('completed', ({ id, data }) => listener.completed(String(id), data));
  await Promise.all([queue.waitUntilReady(), worker.waitUntilReady()]);

  return {
    enqueue: ({ id, payload }) => queue.add('job', payload, { jobId: id }),
    async checkDrained() {
      const counts = await queue.getJobCounts();
      check(
        Object.values(counts).every((count) => count === 0),
        `BullMQ still holds jobs: ${JSON.stringify(counts)}`,
      );
    },
    close: () => Promise.all([worker.close(true), queue.close()]),
  };
}
