import { member, NOTHING, type Mode, type Outcome, type Runner } from '../commands/runner.js';
import { uniqueId } from '../wire/ids.js';
import type {
  Claim,
  ClaimOptions,
  Job,
  JobOptions,
  JobStatus,
  NackOptions,
  QueueLimits,
  QueueSettings,
  QueueStats,
} from './job-types.js';

export class Jobs<M extends Mode = 'now'> {
  readonly #runner: Runner<M>;

  constructor(runner: Runner<M>) {
    this.#runner = runner;
  }

  enqueue<Payload>(queue: string, payload: Payload, options?: JobOptions): Outcome<M, Job<Payload>> {
    return this.#runner.run('job.enqueue', { queue, payload, ...options, id: options?.id ?? uniqueId() });
  }

  get<Payload = unknown>(id: string): Outcome<M, Job<Payload> | null> {
    return this.#runner.run<Job<Payload> | null>('job.get', { id }, { missing: null });
  }

  /** `after` is the `sequence` of the last job on the page before. */
  list<Payload = unknown>(
    options: { queue?: string; status?: JobStatus; after?: number; limit?: number } = {},
  ): Outcome<M, Job<Payload>[]> {
    return this.#runner.run('job.list', options, member<'jobs', Job<Payload>[]>('jobs'));
  }

  cancel(id: string): Outcome<M, Job> {
    return this.#runner.run('job.cancel', { id });
  }

  /** Makes a dead letter ready again. */
  retry(id: string): Outcome<M, Job> {
    return this.#runner.run('job.retry', { id });
  }

  /** For working a queue by hand. `Skerry.work` does the claiming, renewing and reporting for you. */
  claim<Payload = unknown>(queue: string, options: ClaimOptions): Outcome<M, Claim<Payload>[]> {
    const payload = { queue, ...options, limit: options.limit ?? 1 };
    return this.#runner.run('job.claim_batch', payload, member<'claims', Claim<Payload>[]>('claims'));
  }

  heartbeat({ job, receipt }: Claim, options?: { lease_ms?: number }): Outcome<M, void> {
    return this.#runner.run('job.heartbeat', { id: job.id, receipt, ...options, quiet: true }, NOTHING);
  }

  ack({ job, receipt }: Claim, result?: unknown): Outcome<M, void> {
    return this.#runner.run('job.ack', { id: job.id, receipt, result, quiet: true }, NOTHING);
  }

  nack({ job, receipt }: Claim, options?: NackOptions): Outcome<M, void> {
    return this.#runner.run('job.nack', { id: job.id, receipt, ...options, quiet: true }, NOTHING);
  }

  pause(queue: string): Outcome<M, void> {
    return this.#runner.run('job.pause', { queue }, NOTHING);
  }

  resume(queue: string): Outcome<M, void> {
    return this.#runner.run('job.resume', { queue }, NOTHING);
  }

  configure(queue: string, limits: QueueLimits): Outcome<M, QueueSettings> {
    return this.#runner.run('queue.configure', { queue, ...limits });
  }

  /** Of one queue, or of all. */
  stats(queue?: string): Outcome<M, QueueStats[]> {
    return this.#runner.run('queue.stats', { queue }, member<'queues', QueueStats[]>('queues'));
  }
}
