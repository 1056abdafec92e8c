import { SkerryError } from '../errors.js';
import type { WireError } from '../wire/connection.js';
import { Expectation } from './expectation.js';
import type { Link } from './link.js';

const PING = '{"type":"ping"}';

interface Letter {
  text: string;
  confirmation: Expectation<void>;
}

/**
 * Confirms messages that the server does not acknowledge. Each is followed by a ping, and answers keep their order,
 * so an error that comes before its pong is its own.
 */
export class Outbox {
  readonly #link: Link;
  readonly #timeoutMs: number;
  readonly #unsent = new Set<Letter>();
  /** Oldest first. */
  readonly #unconfirmed = new Set<Letter>();

  constructor(link: Link, timeoutMs: number) {
    this.#link = link;
    this.#timeoutMs = timeoutMs;
  }

  /** Waits for a connection, but sends only once: a repeat could be delivered twice. */
  async post(text: string): Promise<void> {
    const letter = { text, confirmation: new Expectation<void>('confirmation', this.#timeoutMs) };
    this.#unsent.add(letter);
    if (this.#link.isOpen) this.flush();
    try {
      await letter.confirmation.promise;
    } catch (error) {
      const wasSent = !this.#unsent.delete(letter);
      const { code, message } = error as WireError;
      throw new SkerryError(code, message, { outcomeUnknown: wasSent && ['unavailable', 'closed'].includes(code) });
    }
  }

  /** Makes the server say something. */
  probe(): void {
    this.post('{}').catch(() => {});
  }

  flush(): void {
    for (const letter of this.#unsent) {
      this.#link.send(letter.text);
      this.#link.send(PING);
      this.#unconfirmed.add(letter);
    }
    this.#unsent.clear();
  }

  ponged(): void {
    const [oldest] = this.#unconfirmed;
    if (oldest && this.#unconfirmed.delete(oldest)) oldest.confirmation.resolve();
  }

  refused(error: WireError): void {
    const [oldest] = this.#unconfirmed;
    oldest?.confirmation.reject(error);
  }

  failSent(reason: SkerryError): void {
    for (const { confirmation } of this.#unconfirmed) confirmation.reject(reason);
    this.#unconfirmed.clear();
  }

  failUnsent(reason: SkerryError): void {
    for (const { confirmation } of this.#unsent) confirmation.reject(reason);
  }
}
