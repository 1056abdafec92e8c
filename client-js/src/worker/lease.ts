import type { Claim } from '../api/job-types.js';

export interface JobContext {
  /** Aborts when the lease is lost, so that another worker may have the job, or when the grace of a stop runs out. */
  readonly signal: AbortSignal;
}

/** A worker's hold on one job. Times are on the monotonic clock, so they do not depend on the server's. */
export class Lease implements JobContext {
  readonly claim: Claim;
  readonly termMs: number;
  renewAt = 0;
  lapsesAt = 0;
  isLost = false;
  /** Made on demand, since most handlers never look and a controller costs more than the rest of a job. */
  #controller: AbortController | undefined;

  constructor(claim: Claim, termMs: number, now: number) {
    this.claim = claim;
    this.termMs = termMs;
    this.extendFrom(now);
  }

  get signal(): AbortSignal {
    return (this.#controller ??= new AbortController()).signal;
  }

  extendFrom(time: number): void {
    this.renewAt = time + this.termMs / 3;
    this.lapsesAt = time + this.termMs;
  }

  abort(reason: unknown): void {
    (this.#controller ??= new AbortController()).abort(reason);
  }
}
