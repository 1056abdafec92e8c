import type { SkerryError } from '../errors.js';
import { Backoff } from '../wire/backoff.js';
import { Connection } from '../wire/connection.js';
import type { Endpoint } from '../wire/endpoint.js';
import type { Frame } from './frames.js';

const LONGEST_PAUSE_MS = 5000;
/** A connection that lasts this long has recovered. One that ends sooner keeps backing off. */
const STEADY_MS = 5000;
const PULSE_MS = 20_000;
const SOONEST_REFRESH_MS = 250;
const REFRESH_RETRY_MS = 2000;
/** For a token that looks expired on arrival, which means that the clocks disagree. */
const BLIND_REFRESH_MS = 30_000;
/** No capability lasts longer, whatever this clock says. A delay of weeks would overflow, and fire at once. */
const LONGEST_LIFE_MS = 3_600_000;

export interface LinkListener {
  /** The server holds nothing for this socket now: it is new, or has a new token. */
  blank(): void;
  received(frame: Frame): void;
  /** The connection has been quiet, and will be given up unless something is heard soon. */
  quiet(): void;
  /** A new connection follows, unless the code is `unauthorized`. */
  lost(reason: SkerryError): void;
}

/** Keeps a socket to `/v1/ws` open, with a token that has not expired. */
export class Link {
  readonly #endpoint: Endpoint;
  readonly #listener: LinkListener;
  readonly #backoff = new Backoff(LONGEST_PAUSE_MS);
  #connection: Connection<Frame> | undefined;
  /** For the next refresh while connected, and for the next attempt while not. */
  #timer: ReturnType<typeof setTimeout> | undefined;
  #pulse: ReturnType<typeof setInterval> | undefined;
  #silentPulses = 0;
  #refreshesBegun = 0;
  #newestRefreshSent = 0;
  #openedAt = Infinity;

  constructor(endpoint: Endpoint, listener: LinkListener) {
    this.#endpoint = endpoint;
    this.#listener = listener;
  }

  get isOpen(): boolean {
    return this.#connection?.isOpen ?? false;
  }

  /** Connects, unless that is done or due already. */
  open(): void {
    if (!this.#connection && this.#timer === undefined) this.#connect();
  }

  /** Sends nothing while disconnected. */
  send(text: string): void {
    if (this.isOpen) this.#connection?.send(text);
  }

  /** Swaps the token for a new one, which makes the server forget the socket's subscriptions and presence. */
  async refresh(): Promise<void> {
    const connection = this.#connection;
    if (!connection?.isOpen) return;
    const turn = ++this.#refreshesBegun;
    const { token, expires_at_ms } = await this.#endpoint.credential();
    // A token that was slow to come must not bring back the rights that a newer one has replaced.
    if (!connection.isOpen || turn < this.#newestRefreshSent) return;
    this.#newestRefreshSent = turn;
    connection.send(JSON.stringify({ type: 'refresh', token }));
    this.#planRefresh(expires_at_ms);
    // The server keeps the order, so restoring need not wait a round trip during which messages would be missed.
    this.#listener.blank();
  }

  close(): void {
    clearTimeout(this.#timer);
    clearInterval(this.#pulse);
    this.#connection?.close();
    this.#connection = this.#timer = undefined;
  }

  #connect(): void {
    this.#openedAt = Infinity;
    this.#connection = new Connection<Frame>(this.#endpoint, '/v1/ws', {
      opened: (tokenExpiresAtMs) => {
        this.#openedAt = performance.now();
        this.#silentPulses = 0;
        this.#pulse = setInterval(() => this.#checkPulse(), PULSE_MS);
        this.#planRefresh(tokenExpiresAtMs);
        this.#listener.blank();
      },
      received: (frame) => {
        this.#silentPulses = 0;
        if (endsSocket(frame)) this.#connection?.abandon(frame.error.message);
        else this.#listener.received(frame);
      },
      lost: (reason) => {
        this.close();
        if (performance.now() - this.#openedAt >= STEADY_MS) this.#backoff.reset();
        if (reason.code !== 'unauthorized') this.#after(this.#backoff.nextMs(), () => this.#connect());
        this.#listener.lost(reason);
      },
    });
  }

  /** The server sends no pings, and a connection can die without closing. */
  #checkPulse(): void {
    if (++this.#silentPulses > 2) this.#connection?.abandon('it has stopped answering');
    else if (this.#silentPulses === 2) this.#listener.quiet();
  }

  #planRefresh(tokenExpiresAtMs: number | undefined): void {
    if (tokenExpiresAtMs === undefined) return;
    const leftMs = Math.min(tokenExpiresAtMs - Date.now(), LONGEST_LIFE_MS);
    this.#refreshAfter(leftMs > 0 ? Math.max((leftMs * 2) / 3, SOONEST_REFRESH_MS) : BLIND_REFRESH_MS);
  }

  #refreshAfter(delayMs: number): void {
    this.#after(delayMs, () => {
      this.refresh().catch(() => this.isOpen && this.#refreshAfter(REFRESH_RETRY_MS));
    });
  }

  #after(delayMs: number, task: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(task, delayMs);
  }
}

/** A new connection cures both: it asks for a new token, and takes new snapshots. */
function endsSocket(frame: Frame): frame is Extract<Frame, { type: 'error' }> {
  return frame.type === 'error' && (frame.error.code === 'unauthorized' || frame.resnapshot_required === true);
}
