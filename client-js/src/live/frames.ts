import type { Document } from '../api/document-types.js';
import type { WireError } from '../wire/connection.js';

/** One socket's entry on a topic. `subject` is the id of its capability. */
export interface Member {
  topic: string;
  session_id: string;
  subject: string;
  state: unknown;
}

export interface Message {
  topic: string;
  /** The id of the sender's capability. */
  sender: string;
  payload: unknown;
}

export interface Changes<T> {
  added: Document<T>[];
  updated: Document<T>[];
  removed: string[];
}

/** What the server sends on `/v1/ws`. */
export type Frame = { subscription?: string } & (
  | { type: 'authenticated' | 'pong' | 'joined' }
  | { type: 'error'; error: WireError; resnapshot_required?: boolean }
  | { type: 'snapshot'; documents: Document<unknown>[] }
  | ({ type: 'changes'; order?: string[] } & Changes<unknown>)
  | ({ type: 'publish' | 'request' | 'reply'; correlation_id: unknown } & Message)
  | { type: 'presence'; topic: string; members: Member[] }
  | { type: 'presence_leave'; topic: string; session_id: string }
  | { type: 'gap'; dropped: number }
);
