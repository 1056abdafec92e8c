export type * from './api/job-types.js';
export { SkerryError, type ErrorCode } from './errors.js';
export { Skerry, type SkerryOptions } from './skerry.js';
export { JobFailure } from './worker/job-failure.js';
export type { JobContext } from './worker/lease.js';
export type { JobHandler, Worker, WorkerOptions } from './worker/worker.js';
