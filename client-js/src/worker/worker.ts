import type { Claim, Job } from '../api/job-types.js';
import { Jobs } from '../api/jobs.js';
import type { CallOptions, Sender } from '../commands/sender.js';
import { guarded, hasCode, invalid, logError, SkerryError } from '../errors.js';
import { uniqueId } from '../wire/ids.js';
import { afterPromises } from '../wire/platform.js';
import { nackFor } from './job-failure.js';
import { LeaseKeeper } from './lease-keeper.js';
import type { JobContext, Lease } from './lease.js';

/** A waiting claim cannot be withdrawn without the risk of stranding a job, so a stop has to sit this out. */
const CLAIM_WAIT_MS = 1000;
const MAX_CLAIM_LIMIT = 1000;
/** A longer delay, such as `Infinity`, fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const PAUSE_AFTER_FAILED_CLAIM_MS = 1000;
/** Losing the answer to a claim only lets its leases lapse, which is cheaper than a record of every claim. */
const WITHOUT_REQUEST_ID: CallOptions = { requestId: null };

/** Returning completes the job, with the returned value as its `result`. Throwing fails this attempt. */
export type JobHandler<Payload> = (job: Job<Payload>, context: JobContext) => unknown;

export interface WorkerOptions<Payload> {
  /** How many handlers may run at once. The default is 1. */
  concurrency?: number;
  /** Shown as the `worker` of the jobs that it claims. */
  name?: string;
  /** Replaces each job's own `lease_ms`. */
  lease_ms?: number;
  /** The server has recorded the job as completed. */
  onCompleted?: (job: Job<Payload>) => void;
  /** A handler threw, or a claim or a report failed. The worker goes on. The default logs to the console. */
  onError?: (error: unknown, job?: Job<Payload>) => void;
}

/** Runs the jobs of one queue. It has its own connection, so that heartbeats never queue behind other commands. */
export class Worker<Payload = unknown> {
  readonly #sender: Sender;
  readonly #jobs: Jobs;
  readonly #leases: LeaseKeeper;
  readonly #queue: string;
  readonly #name: string;
  readonly #handler: JobHandler<Payload>;
  readonly #options: WorkerOptions<Payload>;
  readonly #onError: NonNullable<WorkerOptions<Payload>['onError']>;
  readonly #onCompleted: (job: Job<Payload>) => void;
  readonly #onStopped: () => void;
  #freeSlots: number;
  /** Jobs whose report is not answered yet, and the claim if one is due or under way. */
  #unfinished = 0;
  #isClaiming = false;
  #stopping: Promise<void> | undefined;
  #finished: (() => void) | undefined;

  /** @internal */
  constructor(
    sender: Sender,
    queue: string,
    handler: JobHandler<Payload>,
    options: WorkerOptions<Payload>,
    onStopped: () => void,
  ) {
    const { concurrency = 1, name = `worker-${uniqueId()}`, onError = logError } = options;
    if (!Number.isInteger(concurrency) || concurrency < 1) {
      throw invalid(`concurrency must be a positive integer, but was ${concurrency}`);
    }
    this.#sender = sender;
    this.#jobs = new Jobs(sender);
    this.#leases = new LeaseKeeper(this.#jobs);
    this.#queue = queue;
    this.#name = name;
    this.#handler = handler;
    this.#options = options;
    this.#onError = guarded(onError);
    this.#onCompleted = guarded(options.onCompleted, this.#onError);
    this.#onStopped = onStopped;
    this.#freeSlots = concurrency;
    this.#claimSoon();
  }

  /**
   * Claims no more, and resolves once the jobs in hand have been run and reported. After `graceMs`, the signals
   * of those still running abort.
   */
  async stop({ graceMs }: { graceMs?: number } = {}): Promise<void> {
    const hurry = () => this.#leases.abortAll(new SkerryError('closed', 'the worker is stopping'));
    const timer = graceMs === undefined ? undefined : setTimeout(hurry, Math.min(graceMs, LONGEST_TIMER_MS));
    await (this.#stopping ??= this.#windDown());
    clearTimeout(timer);
  }

  async #windDown(): Promise<void> {
    if (this.#unfinished > 0) await new Promise<void>((finished) => (this.#finished = finished));
    this.#leases.close();
    await this.#sender.close();
    this.#onStopped();
  }

  /** Waiting for the end of the tick lets one claim refill every slot, in the same write as the acks that freed them. */
  #claimSoon(): void {
    if (this.#isClaiming || this.#stopping) return;
    this.#isClaiming = true;
    this.#unfinished++;
    afterPromises(() => void this.#claim());
  }

  async #claim(): Promise<void> {
    const limit = this.#stopping ? 0 : Math.min(this.#freeSlots, MAX_CLAIM_LIMIT);
    const claims = limit > 0 ? await this.#take(limit) : [];
    this.#isClaiming = false;
    if (limit > 0 || this.#freeSlots > 0) this.#claimSoon();
    // Every lease is timed before any handler runs, since a handler may take its time before it first yields.
    const leases = claims.map((claim) => this.#leases.hold(claim, this.#options.lease_ms ?? claim.job.lease_ms));
    for (const lease of leases) void this.#work(lease);
    this.#finishOne();
  }

  async #take(limit: number): Promise<Claim[]> {
    const { lease_ms } = this.#options;
    const payload = { queue: this.#queue, worker: this.#name, limit, lease_ms, wait_ms: CLAIM_WAIT_MS };
    try {
      return (await this.#sender.call<{ claims: Claim[] }>('job.claim_batch', payload, WITHOUT_REQUEST_ID)).claims;
    } catch (error) {
      this.#onError(error);
      if (!this.#stopping) await new Promise((resume) => setTimeout(resume, PAUSE_AFTER_FAILED_CLAIM_MS));
      return [];
    }
  }

  async #work(lease: Lease): Promise<void> {
    const job = lease.claim.job as Job<Payload>;
    this.#freeSlots--;
    this.#unfinished++;
    let report: Promise<void>;
    try {
      report = this.#complete(lease.claim, await this.#handler(job, lease));
    } catch (error) {
      report = this.#giveBack(lease, error);
    }
    this.#leases.release(lease);
    this.#freeSlots++;
    this.#claimSoon();
    try {
      await report;
    } catch (error) {
      this.#onError(error, job);
    } finally {
      this.#finishOne();
    }
  }

  async #complete(claim: Claim, result: unknown): Promise<void> {
    const job = claim.job as Job<Payload>;
    try {
      await this.#jobs.ack(claim, result);
    } catch (error) {
      if (result === undefined || !hasCode(error, 'invalid_argument', 'request_too_large')) throw error;
      // The work is done, and must not be done again just because its result cannot be stored.
      await this.#jobs.ack(claim);
      this.#onError(error, job);
    }
    this.#onCompleted(job);
  }

  async #giveBack(lease: Lease, error: unknown): Promise<void> {
    this.#onError(error, lease.claim.job as Job<Payload>);
    if (!lease.isLost) await this.#jobs.nack(lease.claim, nackFor(error));
  }

  #finishOne(): void {
    if (--this.#unfinished === 0) this.#finished?.();
  }
}
