export type JobStatus = 'ready' | 'leased' | 'completed' | 'dead_letter' | 'cancelled' | 'expired';

export interface JobOptions {
  /** Enqueueing the same id and fields again adds nothing. The default is a new id. */
  id?: string;
  priority?: number;
  available_at_ms?: number;
  expires_at_ms?: number;
  max_attempts?: number;
  lease_ms?: number;
  ordering_key?: string;
  delivery?: { url: string };
}

export interface Job<Payload = unknown> {
  id: string;
  queue: string;
  payload: Payload;
  status: JobStatus;
  priority: number;
  attempt: number;
  generation: number;
  sequence: number;
  max_attempts: number;
  lease_ms: number;
  available_at_ms: number;
  expires_at_ms: number | null;
  ordering_key: string | null;
  delivery: { url: string } | null;
  created_at_ms: number;
  updated_at_ms: number;
  completed_at_ms?: number;
  worker?: string;
  lease_until_ms?: number;
  result?: unknown;
  last_error?: string;
}

export interface Claim<Payload = unknown> {
  job: Job<Payload>;
  receipt: string;
}

export interface ClaimOptions {
  worker: string;
  /** The default is 1. */
  limit?: number;
  lease_ms?: number;
  wait_ms?: number;
}

export interface NackOptions {
  error?: string;
  result?: unknown;
  retryable?: boolean;
  delay_ms?: number;
}

/** `null` removes a limit. */
export interface QueueLimits {
  max_leased?: number | null;
  rate?: { limit: number; window_ms: number } | null;
}

export interface QueueSettings extends Required<QueueLimits> {
  queue: string;
  paused: boolean;
}

export interface QueueStats extends QueueSettings {
  counts: Record<JobStatus, number>;
  oldest_ready_ms: number;
}
