import type { NackOptions } from '../api/job-types.js';
import { messageOf } from '../errors.js';

const MAX_ERROR_LENGTH = 1000;

type Retrying = Pick<NackOptions, 'retryable' | 'delay_ms'>;

/** A handler throws this to choose when its job is tried again, or that it is not. Any other error backs off. */
export class JobFailure extends Error {
  override readonly name = 'JobFailure';
  readonly retrying: Retrying;

  constructor(message: string, retrying: Retrying) {
    super(message);
    this.retrying = retrying.delay_ms ? { ...retrying, delay_ms: Math.ceil(retrying.delay_ms) } : retrying;
  }
}

export function nackFor(error: unknown): NackOptions {
  const text = messageOf(error).slice(0, MAX_ERROR_LENGTH).toWellFormed();
  return { error: text || 'the handler failed', ...(error instanceof JobFailure && error.retrying) };
}
