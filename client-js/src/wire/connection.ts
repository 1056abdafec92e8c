import { SkerryError, unreachable } from '../errors.js';
import type { Endpoint } from './endpoint.js';
import { decode } from './json.js';
import { loadSockets } from './platform.js';
import type { Socket } from './socket.js';

const HANDSHAKE_MS = 10_000;

export interface WireError {
  code: string;
  message: string;
}

export interface ConnectionListener<Frame> {
  opened(tokenExpiresAtMs: number | undefined): void;
  received(frame: Frame): void;
  /** The code is `unauthorized` only if a token that was just obtained was refused, so retrying is of no use. */
  lost(reason: SkerryError): void;
}

/** One socket, from its authentication to its end. The listener hears nothing after `close` or `lost`. */
export class Connection<Frame> {
  readonly #listener: ConnectionListener<Frame>;
  readonly #handshakeTimer = setTimeout(() => this.abandon('the handshake took too long'), HANDSHAKE_MS);
  #state: 'opening' | 'open' | 'closed' = 'opening';
  #socket: Socket | undefined;

  constructor(endpoint: Endpoint, path: string, listener: ConnectionListener<Frame>) {
    this.#listener = listener;
    this.#open(endpoint, path).catch((cause: unknown) => this.abandon(cause));
  }

  get isOpen(): boolean {
    return this.#state === 'open';
  }

  send(text: string): void {
    this.#socket?.send(text);
  }

  close(): void {
    this.#state = 'closed';
    clearTimeout(this.#handshakeTimer);
    this.#socket?.close();
  }

  /** Closes, and tells the listener. */
  abandon(cause: unknown): void {
    this.#lose(unreachable(cause));
  }

  #lose(reason: SkerryError): void {
    if (this.#state === 'closed') return;
    this.close();
    this.#listener.lost(reason);
  }

  async #open(endpoint: Endpoint, path: string): Promise<void> {
    const [openSocket, { token, expires_at_ms }] = await Promise.all([loadSockets(), endpoint.credential()]);
    if (this.#state === 'closed') return;
    this.#socket = openSocket(endpoint.socketUrl(path), {
      open: () => this.send(JSON.stringify({ type: 'auth', token })),
      message: (text) => this.#receive(text, expires_at_ms),
      close: (cause) => this.abandon(cause),
    });
  }

  #receive(text: string, tokenExpiresAtMs: number | undefined): void {
    let frame;
    try {
      frame = decode(text);
    } catch (cause) {
      return this.abandon(cause);
    }
    if (this.#state === 'open') return this.#listener.received(frame as Frame);
    if (this.#state === 'closed') return;
    const { error } = frame as { error?: WireError };
    if (error) return this.#lose(new SkerryError(error.code, error.message));
    this.#state = 'open';
    clearTimeout(this.#handshakeTimer);
    this.#listener.opened(tokenExpiresAtMs);
  }
}
