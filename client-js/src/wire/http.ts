import { clientClosed, hasCode, SkerryError, unreachable } from '../errors.js';
import { Backoff } from './backoff.js';
import type { WireError } from './connection.js';
import type { Endpoint } from './endpoint.js';
import { decode, encode } from './json.js';

const LONGEST_PAUSE_MS = 1000;

interface HttpRequest {
  /** With a body it is a POST. */
  body?: object;
  /** How long the server may hold the request on purpose. */
  waitMs?: number;
  signal?: AbortSignal;
}

/** The key API spells its errors flat, and the other routes nest theirs. */
function errorIn(answer: unknown): SkerryError {
  const { error, message } = answer as { error: WireError | string; message: string };
  return typeof error === 'string' ? new SkerryError(error, message) : new SkerryError(error.code, error.message);
}

/** The few requests that have no command. None of them stores anything, so all are safe to repeat. */
export class Http {
  readonly #endpoint: Endpoint;
  readonly #underWay = new Set<AbortController>();
  #isClosed = false;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  /** Fails with `closed` if the client is closed or the signal aborts. */
  async request<R>(path: string, request: HttpRequest = {}): Promise<R> {
    const backoff = new Backoff(LONGEST_PAUSE_MS);
    let giveUpAt: number | undefined;
    for (;;) {
      const startedAt = performance.now();
      try {
        return (await this.#attempt(path, request)) as R;
      } catch (error) {
        if (this.#isClosed || request.signal?.aborted) throw clientClosed();
        // The time that the server held the first attempt does not count against the retries.
        giveUpAt ??= Math.min(performance.now(), startedAt + (request.waitMs ?? 0)) + this.#endpoint.timeoutMs;
        if (!hasCode(error, 'unavailable', 'overloaded', 'backpressure') || performance.now() >= giveUpAt) throw error;
      }
      await new Promise((resume) => setTimeout(resume, backoff.nextMs()));
    }
  }

  close(): void {
    this.#isClosed = true;
    for (const attempt of this.#underWay) attempt.abort();
  }

  async #attempt(path: string, { body, waitMs = 0, signal }: HttpRequest): Promise<unknown> {
    if (this.#isClosed || signal?.aborted) throw clientClosed();
    const content = body && { method: 'POST', body: encode(body) };
    const attempt = new AbortController();
    const abort = () => attempt.abort();
    const timer = setTimeout(abort, this.#endpoint.timeoutMs + waitMs);
    signal?.addEventListener('abort', abort);
    this.#underWay.add(attempt);
    try {
      const { token } = await this.#endpoint.credential();
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      const response = await fetch(this.#endpoint.httpUrl(path), { ...content, headers, signal: attempt.signal });
      const answer = decode(await response.text());
      if (response.ok) return answer;
      throw errorIn(answer);
    } catch (cause) {
      throw cause instanceof SkerryError ? cause : unreachable(cause);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      this.#underWay.delete(attempt);
    }
  }
}
