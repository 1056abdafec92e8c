import type { Fields } from '../api/document-types.js';
import { checkFilter } from '../commands/filter.js';
import { clientClosed, guarded, logError, SkerryError } from '../errors.js';
import { Endpoint, type ConnectOptions } from '../wire/endpoint.js';
import { checkSize, encode } from '../wire/json.js';
import { Channel, type ChannelListener } from './channel.js';
import { Expectation } from './expectation.js';
import type { Frame } from './frames.js';
import { Link } from './link.js';
import { LiveQuery, type LiveQueryListener, type LiveSelection } from './live-query.js';
import { Outbox } from './outbox.js';
import type { Host, Subscriber } from './subscriber.js';

export interface LiveOptions extends ConnectOptions {
  /** Results may be stale while disconnected. */
  onConnection?: (connected: boolean) => void;
  /** For failures that no promise and no subscription's own `onError` takes. The default logs to the console. */
  onError?: (error: unknown) => void;
}

interface Subscription {
  /** The message that makes it, on this connection and on each later one. */
  readonly opening: string;
  readonly subscriber: Subscriber;
  readonly report: (error: unknown) => void;
  /** Until the server first answers. */
  start: Expectation<void> | undefined;
}

interface Presence {
  readonly text: string;
  /** Resolves when the server has first taken it. */
  readonly confirmation: Promise<void>;
}

const textOf = (message: object) => checkSize(encode(message));

/** Live queries and channels, with a capability as the token. They carry on across reconnects and new tokens. */
export class SkerryLive {
  readonly #link: Link;
  readonly #outbox: Outbox;
  readonly #timeoutMs: number;
  readonly #onConnection: (connected: boolean) => void;
  readonly #onError: (error: unknown) => void;
  readonly #subscriptions = new Map<string, Subscription>();
  #lastName = 0;
  #presence: Presence | undefined;
  /** What holds if the server refuses the newer entries. */
  #confirmedPresence: Presence | undefined;
  #wasConnected = false;
  #isClosed = false;

  constructor({ onConnection, onError = logError, ...options }: LiveOptions) {
    const endpoint = new Endpoint(options);
    this.#timeoutMs = endpoint.timeoutMs;
    this.#onError = guarded(onError);
    this.#onConnection = guarded(onConnection, this.#onError);
    this.#link = new Link(endpoint, {
      blank: () => this.#restore(),
      received: (frame) => this.#receive(frame),
      quiet: () => this.#outbox.probe(),
      lost: (reason) => this.#interrupt(reason),
    });
    this.#outbox = new Outbox(this.#link, this.#timeoutMs);
  }

  /** Resolves once the first result is in. */
  async query<T = Fields>(
    collection: string,
    selection: LiveSelection<T> = {},
    listener: LiveQueryListener<T> = {},
  ): Promise<LiveQuery<T>> {
    checkFilter(selection);
    const opening = { ...selection, type: 'subscribe', collection };
    return this.#subscribe(opening, listener.onError, (host) => new LiveQuery(host, listener));
  }

  /** Resolves once messages on the topic, or on all that match the pattern, will be heard. */
  channel(topic: string, listener: ChannelListener = {}): Promise<Channel> {
    return this.#subscribe({ type: 'channel', topic }, listener.onError, (host) => new Channel(host, topic, listener));
  }

  /** Resolves once the server has passed the message on to whoever is listening. */
  publish(topic: string, payload: unknown): Promise<void> {
    return this.#post({ type: 'publish', topic, payload });
  }

  /** A client is present on one topic at a time, so this replaces any earlier entry. */
  async setPresence(topic: string, state: unknown = null): Promise<void> {
    const message = { type: 'presence', topic, state };
    const entry = { text: textOf(message), confirmation: this.#post(message) };
    // Set before it is confirmed, or a refresh in between would bring the previous entry back.
    this.#presence = entry;
    try {
      await entry.confirmation;
      if (this.#presence) this.#confirmedPresence = entry;
    } catch (error) {
      if (this.#presence === entry) this.#presence = this.#confirmedPresence;
      throw error;
    }
  }

  async clearPresence(): Promise<void> {
    const entry = this.#presence;
    this.#presence = this.#confirmedPresence = undefined;
    // An entry that is waiting for a connection will still be sent. If it fails, `setPresence` says so.
    await entry?.confirmation.catch(() => {});
    await this.refresh(); // The protocol has no other way to leave.
  }

  /** Asks for a new token now, as when the user's rights have changed. */
  refresh(): Promise<void> {
    return this.#link.refresh();
  }

  close(): void {
    this.#isClosed = true;
    this.#link.close();
    const reason = clientClosed();
    this.#outbox.failSent(reason);
    this.#outbox.failUnsent(reason);
    for (const name of this.#subscriptions.keys()) this.#remove(name, reason);
  }

  async #post(message: object): Promise<void> {
    const text = textOf(message);
    this.#open();
    await this.#outbox.post(text);
  }

  #open(): void {
    if (this.#isClosed) throw clientClosed();
    this.#link.open();
  }

  async #subscribe<S extends Subscriber>(
    message: object,
    onError: ((error: unknown) => void) | undefined,
    makeSubscriber: (host: Host) => S,
  ): Promise<S> {
    const report = onError ? guarded(onError) : this.#onError;
    const name = String(++this.#lastName);
    const opening = textOf({ ...message, subscription: name });
    this.#open();
    const unsubscribe = () => this.#remove(name, new SkerryError('closed', 'the subscription is closed'));
    const post = (outgoing: object) => this.#post(outgoing);
    const subscriber = makeSubscriber({ timeoutMs: this.#timeoutMs, post, unsubscribe, report });
    const start = new Expectation<void>('answer to the subscription', this.#timeoutMs);
    this.#subscriptions.set(name, { opening, subscriber, report, start });
    this.#link.send(opening);
    try {
      await start.promise;
      return subscriber;
    } catch (error) {
      unsubscribe();
      throw error;
    }
  }

  #remove(name: string, reason: SkerryError): void {
    const subscription = this.#subscriptions.get(name);
    if (!subscription) return;
    this.#subscriptions.delete(name);
    this.#link.send(textOf({ type: 'unsubscribe', subscription: name }));
    subscription.start?.reject(reason);
    subscription.subscriber.interrupt?.(reason);
  }

  /** For an end that the application did not ask for, and so must hear of. */
  #end(name: string, { start, report }: Subscription, reason: SkerryError): void {
    this.#remove(name, reason);
    if (!start) report(reason);
  }

  #restore(): void {
    for (const { opening } of this.#subscriptions.values()) this.#link.send(opening);
    this.#restorePresence();
    this.#outbox.flush();
    this.#tellConnection(true);
  }

  #restorePresence(): void {
    if (this.#presence === undefined) return;
    const isConfirmed = this.#presence === this.#confirmedPresence;
    this.#outbox.post(this.#presence.text).catch((error: SkerryError) => {
      // `setPresence` reports on an unconfirmed entry, and the next connection repeats one that was cut off.
      if (isConfirmed && !error.outcomeUnknown) this.#onError(error);
    });
  }

  #receive(frame: Frame): void {
    if (frame.subscription !== undefined) this.#deliver(frame.subscription, frame);
    else if (frame.type === 'pong') this.#outbox.ponged();
    else if (frame.type === 'error') this.#outbox.refused(frame.error);
  }

  #deliver(name: string, frame: Frame): void {
    const subscription = this.#subscriptions.get(name);
    if (!subscription) return; // It was on its way when the subscription was closed.
    if (frame.type === 'error')
      return this.#end(name, subscription, new SkerryError(frame.error.code, frame.error.message));
    subscription.start?.resolve();
    subscription.start = undefined;
    try {
      subscription.subscriber.receive(frame);
    } catch (error) {
      subscription.report(error);
    }
  }

  #interrupt(reason: SkerryError): void {
    const isFinal = reason.code === 'unauthorized';
    this.#outbox.failSent(reason);
    if (isFinal) this.#outbox.failUnsent(reason);
    for (const [name, subscription] of this.#subscriptions) {
      if (isFinal) this.#end(name, subscription, reason);
      else if (this.#wasConnected) subscription.subscriber.interrupt?.(reason);
    }
    this.#tellConnection(false);
  }

  #tellConnection(connected: boolean): void {
    if (connected === this.#wasConnected) return;
    this.#wasConnected = connected;
    this.#onConnection(connected);
  }
}
