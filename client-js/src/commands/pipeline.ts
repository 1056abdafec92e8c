import { clientClosed, SkerryError } from '../errors.js';
import { Backoff } from '../wire/backoff.js';
import { Connection, type WireError } from '../wire/connection.js';
import type { Endpoint } from '../wire/endpoint.js';
import { checkSize } from '../wire/json.js';
import { isWrite, keepsOrder } from './actions.js';

const SWEEP_MS = 200;
const LONGEST_PAUSE_MS = 1000;

const UNKNOWN_OUTCOMES = new Set(['storage_error', 'internal', 'quorum_unavailable', 'cluster_error', 'not_leader']);
/** These are decided before the server looks for a stored result, so they say nothing of an earlier attempt. */
const SILENT_ON_EARLIER_ATTEMPTS = new Set(['overloaded', 'unauthorized', 'forbidden', 'unavailable']);

export interface Command {
  action: string;
  /** The envelope's members, as JSON text. */
  members: string;
  requestId: string | undefined;
  timeoutMs: number;
}

interface Pending {
  readonly id: number;
  readonly command: Command;
  readonly text: string;
  readonly ordered: boolean;
  readonly startedAt: number;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: SkerryError) => void;
  inFlight: boolean;
  /** Some attempt ended without saying whether it ran. */
  mayHaveRun: boolean;
  /** The answer to the last attempt, if that called for another. */
  refusal: WireError | undefined;
}

interface Answer {
  id?: number | null;
  result?: unknown;
  error?: WireError;
}

/**
 * Sends commands over `/v1/commands` without waiting for answers, and repeats them in order until each is
 * settled or out of time. It connects only when it has something to send.
 */
export class Pipeline {
  readonly #endpoint: Endpoint;
  readonly #backoff = new Backoff(LONGEST_PAUSE_MS);
  /** Oldest first. */
  readonly #pending = new Map<number, Pending>();
  #connection: Connection<Answer> | undefined;
  #connectionFailure: SkerryError | undefined;
  #lastId = 0;
  #lastAppliedId = 0;
  /** The newest ordered write that had an attempt with an unknown outcome. */
  #lastDoubtfulId = 0;
  #heardSinceSweep = false;
  #lastHeardAt = 0;
  /** Set while a retry is due. New commands wait behind it. */
  #retryTimer: ReturnType<typeof setTimeout> | undefined;
  /** One timer watches every deadline, since one for each command would cost more than sending it. */
  #sweeper: ReturnType<typeof setInterval> | undefined;
  #closing: Promise<void> | undefined;
  #drained: (() => void) | undefined;

  constructor(endpoint: Endpoint) {
    this.#endpoint = endpoint;
  }

  send(command: Command): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.#closing) throw clientClosed();
      const id = ++this.#lastId;
      const pending: Pending = {
        id,
        command,
        text: checkSize(`{"id":${id},${command.members}}`),
        ordered: keepsOrder(command.action),
        startedAt: performance.now(),
        resolve,
        reject,
        inFlight: false,
        mayHaveRun: false,
        refusal: undefined,
      };
      this.#pending.set(id, pending);
      this.#sweeper ??= setInterval(() => this.#sweep(), SWEEP_MS);
      if (this.#retryTimer !== undefined) return;
      if (this.#connection?.isOpen) this.#transmit(pending);
      else this.#connect();
    });
  }

  /** Takes no more commands, and resolves once those it has are settled. */
  close(): Promise<void> {
    return (this.#closing ??= new Promise<void>((drained) => {
      this.#drained = drained;
      if (this.#pending.size === 0) drained();
    }).then(() => {
      clearTimeout(this.#retryTimer);
      clearInterval(this.#sweeper);
      this.#connection?.close();
    }));
  }

  #connect(): void {
    this.#connection ??= new Connection<Answer>(this.#endpoint, '/v1/commands', {
      opened: () => {
        this.#connectionFailure = undefined;
        this.#heardSinceSweep = true;
        this.#transmitWaiting();
      },
      received: (answer) => this.#receive(answer),
      lost: (reason) => this.#recover(reason),
    });
  }

  #transmit(pending: Pending): void {
    pending.inFlight = true;
    pending.refusal = undefined;
    this.#connection?.send(pending.text);
  }

  #transmitWaiting(): void {
    for (const pending of this.#pending.values()) {
      if (pending.inFlight) continue;
      if (pending.refusal && this.#mayBePassed(pending)) this.#fail(pending, pending.refusal);
      else this.#transmit(pending);
    }
  }

  /** Repeating a write that a later one has passed could put old data over new. */
  #mayBePassed({ id, ordered, mayHaveRun }: Pending): boolean {
    return ordered && (id < this.#lastAppliedId || (!mayHaveRun && id < this.#lastDoubtfulId));
  }

  #doubt(pending: Pending): void {
    pending.mayHaveRun = true;
    if (pending.ordered && pending.id > this.#lastDoubtfulId) this.#lastDoubtfulId = pending.id;
  }

  #receive({ id, result, error }: Answer): void {
    this.#heardSinceSweep = true;
    const pending = this.#pending.get(id ?? 0);
    if (!pending) return; // It ran out of time, or this is the notice that comes before the server closes.
    pending.inFlight = false;
    if (!error) {
      if (pending.ordered && pending.id > this.#lastAppliedId) this.#lastAppliedId = pending.id;
      if (this.#retryTimer === undefined) this.#backoff.reset();
      this.#forget(pending);
      pending.resolve(result);
    } else if (error.code === 'overloaded' || UNKNOWN_OUTCOMES.has(error.code)) {
      if (UNKNOWN_OUTCOMES.has(error.code)) this.#doubt(pending);
      pending.refusal = error;
      this.#retryLater();
    } else if (error.code === 'unauthorized') {
      // The token died with this command under way. A new connection asks for another.
      this.#connection?.abandon(error.message);
    } else {
      this.#fail(pending, error);
    }
  }

  #recover(reason: SkerryError): void {
    this.#connection = undefined;
    this.#connectionFailure = reason;
    for (const pending of this.#pending.values()) {
      if (pending.inFlight) this.#doubt(pending);
      pending.inFlight = false;
      if (reason.code === 'unauthorized') this.#fail(pending, reason);
    }
    if (this.#pending.size > 0) this.#retryLater();
  }

  #retryLater(): void {
    this.#retryTimer ??= setTimeout(() => {
      this.#retryTimer = undefined;
      if (this.#pending.size === 0) return;
      if (!this.#connection?.isOpen) this.#connect();
      else if (this.#awaitsOrderedAnswer()) this.#retryLater();
      else this.#transmitWaiting();
    }, this.#backoff.nextMs());
  }

  /** Until these are in, it is not known whether a refused write has been passed. */
  #awaitsOrderedAnswer(): boolean {
    for (const { inFlight, ordered } of this.#pending.values()) if (inFlight && ordered) return true;
    return false;
  }

  #sweep(): void {
    const now = performance.now();
    if (this.#heardSinceSweep) this.#lastHeardAt = now;
    this.#heardSinceSweep = false;
    let isSilent = false;
    for (const pending of this.#pending.values()) {
      const { timeoutMs } = pending.command;
      if (now - pending.startedAt < timeoutMs) continue;
      isSilent ||= pending.inFlight && now - this.#lastHeardAt >= timeoutMs / 2;
      const noAnswer = { code: 'unavailable', message: `no answer came within ${timeoutMs} ms` };
      this.#fail(pending, pending.refusal ?? this.#connectionFailure ?? noAnswer);
    }
    // A connection can die without closing, and would then swallow every later command too.
    if (isSilent) this.#connection?.abandon('it has stopped answering');
    if (this.#pending.size === 0) {
      clearInterval(this.#sweeper);
      this.#sweeper = undefined;
    }
  }

  #fail(pending: Pending, { code, message, cause }: WireError & { cause?: unknown }): void {
    const { action, requestId } = pending.command;
    const isVerdict = requestId !== undefined && !UNKNOWN_OUTCOMES.has(code) && !SILENT_ON_EARLIER_ATTEMPTS.has(code);
    const outcomeUnknown = isWrite(action) && (pending.inFlight || (pending.mayHaveRun && !isVerdict));
    this.#forget(pending);
    pending.reject(new SkerryError(code, `${action}: ${message}`, { outcomeUnknown, requestId, cause }));
  }

  #forget(pending: Pending): void {
    this.#pending.delete(pending.id);
    if (this.#pending.size === 0) this.#drained?.();
  }
}
