import type { Claim } from '../api/job-types.js';
import type { Jobs } from '../api/jobs.js';
import { hasCode, SkerryError } from '../errors.js';
import { Lease } from './lease.js';

/** Renews the leases of running jobs, with one timer for all of them. */
export class LeaseKeeper {
  readonly #jobs: Jobs;
  readonly #held = new Set<Lease>();
  #timer: ReturnType<typeof setTimeout> | undefined;
  #wakesAt = Infinity;
  #abortReason: SkerryError | undefined;

  constructor(jobs: Jobs) {
    this.#jobs = jobs;
  }

  hold(claim: Claim, termMs: number): Lease {
    const lease = new Lease(claim, termMs, performance.now());
    if (this.#abortReason) lease.abort(this.#abortReason);
    this.#held.add(lease);
    this.#wakeBy(lease.renewAt);
    return lease;
  }

  release(lease: Lease): void {
    this.#held.delete(lease);
  }

  /** Also those that a claim under way has yet to bring. */
  abortAll(reason: SkerryError): void {
    this.#abortReason = reason;
    for (const lease of this.#held) lease.abort(reason);
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  #wakeBy(time: number): void {
    if (time >= this.#wakesAt) return;
    clearTimeout(this.#timer);
    this.#wakesAt = time;
    this.#timer = setTimeout(() => this.#review(), Math.ceil(time - performance.now()));
  }

  #review(): void {
    this.#wakesAt = Infinity;
    const now = performance.now();
    for (const lease of this.#held) {
      if (now >= lease.lapsesAt) {
        this.#lose(lease, new SkerryError('unavailable', 'the lease lapsed before it could be renewed'));
        continue;
      }
      if (now >= lease.renewAt) void this.#renew(lease, now);
      this.#wakeBy(Math.min(lease.renewAt, lease.lapsesAt));
    }
  }

  async #renew(lease: Lease, now: number): Promise<void> {
    lease.renewAt = Infinity;
    try {
      await this.#jobs.heartbeat(lease.claim, { lease_ms: lease.termMs });
      lease.extendFrom(now);
    } catch (error) {
      if (hasCode(error, 'conflict', 'not_found')) this.#lose(lease, error);
      else lease.renewAt = performance.now() + lease.termMs / 10;
    }
    if (this.#held.has(lease)) this.#wakeBy(lease.renewAt);
  }

  #lose(lease: Lease, reason: SkerryError): void {
    if (!this.#held.delete(lease)) return;
    lease.isLost = true;
    lease.abort(reason);
  }
}
