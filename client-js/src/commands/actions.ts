// What retrying needs to know about each action. One that is not listed is treated as a write.

const READS = new Set(
  `auth.is_revoked cache.get cache.hget cache.keys cache.members cache.range cache.ttl cache.zrange cache.zrank
   collection.list consumer.read document.aggregate document.explain document.get document.query document.snapshot
   event.read index.list job.get job.list job.queues kv.get kv.scan queue.stats route.list schedule.get schedule.list
   scope.list scope.stats search.query search.wait vector.describe vector.list vector.status`.split(/\s+/),
);

const REPEATABLE = new Set(['job.enqueue', 'job.ack', 'job.heartbeat']);

const LEASE_WORK = new Set(['job.claim', 'job.claim_batch', 'job.heartbeat', 'job.ack', 'job.nack']);

export const isWrite = (action: string) => !READS.has(action);

/** A request id costs the server a stored record, so a write that is harmless to repeat goes without. */
export const needsRequestId = (action: string) => isWrite(action) && !REPEATABLE.has(action);

/** Receipts already guard the work on leases, so it need not wait for other writes, nor they for it. */
export const keepsOrder = (action: string) => isWrite(action) && !LEASE_WORK.has(action);
