import { hasCode } from '../errors.js';
import type { Endpoint } from '../wire/endpoint.js';
import { uniqueId } from '../wire/ids.js';
import { encode } from '../wire/json.js';
import { needsRequestId } from './actions.js';
import { checkFilter } from './filter.js';
import { Pipeline } from './pipeline.js';
import type { Reading, Runner } from './runner.js';

export interface Scope {
  namespace: string;
  partition: string;
}

export interface CallOptions {
  /** Makes the write happen once even if another process repeats it. `null` sends no id, so it may happen twice. */
  requestId?: string | null;
  timeoutMs?: number;
}

/** Puts the commands of one scope into envelopes, and sends them on a connection of its own. */
export class Sender implements Runner<'now'> {
  readonly #pipeline: Pipeline;
  readonly #scopeMembers: string;
  readonly #timeoutMs: number;

  constructor(endpoint: Endpoint, scope: Scope) {
    this.#pipeline = new Pipeline(endpoint);
    this.#scopeMembers = encode(scope).slice(1, -1);
    this.#timeoutMs = endpoint.timeoutMs;
  }

  call<R>(action: string, payload: object, options?: CallOptions): Promise<R> {
    // Not an async function, which would add two promises to every command.
    try {
      checkFilter(payload);
      const given = options?.requestId;
      const requestId = given === null ? undefined : given || (needsRequestId(action) ? uniqueId() : undefined);
      const idMember = requestId === undefined ? '' : `,"request_id":${encode(requestId)}`;
      const members = `${this.#scopeMembers},"action":${encode(action)}${idMember},"payload":${encode(payload, 1)}`;
      const waitMs = 'wait_ms' in payload && typeof payload.wait_ms === 'number' ? payload.wait_ms : 0;
      const timeoutMs = (options?.timeoutMs ?? this.#timeoutMs) + waitMs;
      return this.#pipeline.send({ action, members, requestId, timeoutMs }) as Promise<R>;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  run<R, Raw = R>(action: string, payload: object, reading?: Reading<Raw, R>): Promise<R> {
    if (!reading) return this.call(action, payload);
    return this.call<never>(action, payload, reading).then(reading.read, (error: unknown) => {
      if (reading.missing !== undefined && hasCode(error, 'not_found')) return reading.missing;
      throw error;
    });
  }

  close(): Promise<void> {
    return this.#pipeline.close();
  }
}
