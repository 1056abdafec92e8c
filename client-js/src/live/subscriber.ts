import type { SkerryError } from '../errors.js';
import type { Frame } from './frames.js';

/** A live query or a channel, as its client sees it. */
export interface Subscriber {
  receive(frame: Frame): void;
  /** The connection is gone. The subscription will be made again on the next. */
  interrupt?(reason: SkerryError): void;
}

/** The client, as a live query or a channel sees it. */
export interface Host {
  readonly timeoutMs: number;
  post(message: object): Promise<void>;
  unsubscribe(): void;
  report(error: unknown): void;
}
