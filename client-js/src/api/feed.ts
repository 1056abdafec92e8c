import { hasCode } from '../errors.js';
import type { Http } from '../wire/http.js';
import { readEntry, type SpeltEntry, type StoredBytes } from './bytes.js';

const WAIT_MS = 20_000;

export interface FeedOptions {
  /** `oldest`, `head` (as of the first step of the iteration), or a cursor. */
  from: string;
  pageSize?: number;
  /** Ends the iteration, as closing the client does. */
  signal?: AbortSignal;
}

export interface Change {
  sequence: number;
  revision: number;
  op: 'put' | 'delete';
  key: StoredBytes;
  /** Absent for a delete, and when the feed records only keys. */
  value?: StoredBytes;
  expires_at?: string;
  /** Resuming from here misses no later change. It moves once a page, so earlier ones may come again. */
  cursor: string;
}

interface FeedPage {
  changes: SpeltEntry[];
  next: string;
}

export async function readFeedHead(http: Http): Promise<string> {
  return (await http.request<FeedPage>('/v1/changes?from=head')).next;
}

export async function* followFeed(http: Http, { from, pageSize = 1000, signal }: FeedOptions): AsyncGenerator<Change> {
  try {
    // A poll from `head` that had to be repeated would skip whatever came in between.
    let cursor = from === 'head' ? await readFeedHead(http) : from;
    for (;;) {
      const query = new URLSearchParams({ from: cursor, limit: String(pageSize), wait: `${WAIT_MS}ms` });
      const { changes, next } = await http.request<FeedPage>(`/v1/changes?${query}`, { waitMs: WAIT_MS, signal });
      for (const change of changes) {
        if (signal?.aborted) return;
        yield { ...readEntry<Change>(change), cursor: change === changes.at(-1) ? next : cursor };
      }
      cursor = next;
    }
  } catch (error) {
    if (!hasCode(error, 'closed')) throw error;
  }
}
