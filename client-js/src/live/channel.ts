import { guarded, SkerryError } from '../errors.js';
import { uniqueId } from '../wire/ids.js';
import { Expectation } from './expectation.js';
import type { Frame, Member, Message } from './frames.js';
import { Roster } from './roster.js';
import type { Host } from './subscriber.js';

export interface ChannelListener {
  /** Hears this client's own messages too. */
  onMessage?: (message: Message) => void;
  /** What it returns is the reply. `undefined` leaves the request to others. */
  onRequest?: (request: Message) => unknown;
  onPresence?: (members: readonly Member[]) => void;
  /** The server dropped this many messages, because they were not read fast enough. */
  onGap?: (dropped: number) => void;
  /** The channel has ended, or one of these functions threw. */
  onError?: (error: unknown) => void;
}

/** A topic or a pattern that has been joined. Nothing is stored, so what is sent while disconnected is missed. */
export class Channel {
  readonly topic: string;
  readonly #host: Host;
  readonly #listener: ChannelListener;
  readonly #onMessage: (message: Message) => void;
  readonly #onGap: (dropped: number) => void;
  readonly #roster: Roster;
  /** By correlation id. */
  readonly #requests = new Map<unknown, Expectation<unknown>>();

  /** @internal */
  constructor(host: Host, topic: string, listener: ChannelListener) {
    this.topic = topic;
    this.#host = host;
    this.#listener = listener;
    this.#onMessage = guarded(listener.onMessage?.bind(listener), host.report);
    this.#onGap = guarded(listener.onGap?.bind(listener), host.report);
    this.#roster = new Roster(guarded(listener.onPresence?.bind(listener), host.report));
  }

  /** Who is present on the topics that this channel matches. */
  get members(): readonly Member[] {
    return this.#roster.members;
  }

  /** Gives the first reply. On a pattern, name a `topic` that it matches, or the reply cannot be heard. */
  async request<Reply = unknown>(
    payload: unknown,
    { topic = this.topic, timeoutMs = this.#host.timeoutMs }: { topic?: string; timeoutMs?: number } = {},
  ): Promise<Reply> {
    const correlation_id = uniqueId();
    const reply = new Expectation<unknown>('reply', timeoutMs, { outcomeUnknown: true });
    this.#requests.set(correlation_id, reply);
    this.#host.post({ type: 'request', topic, payload, correlation_id }).catch((error) => reply.reject(error));
    try {
      return (await reply.promise) as Reply;
    } finally {
      this.#requests.delete(correlation_id);
    }
  }

  close(): void {
    this.#host.unsubscribe();
  }

  /** @internal */
  receive(frame: Frame): void {
    switch (frame.type) {
      case 'publish':
        return this.#onMessage(messageIn(frame));
      case 'request':
        return void this.#answer(messageIn(frame), frame.correlation_id);
      case 'reply':
        return this.#requests.get(frame.correlation_id)?.resolve(frame.payload);
      case 'joined':
        return this.#checkRoster();
      case 'presence':
        return this.#roster.replace(frame.topic, frame.members);
      case 'presence_leave':
        return this.#roster.remove(frame.topic, frame.session_id);
      case 'gap':
        return this.#onGap(frame.dropped);
    }
  }

  /** @internal */
  interrupt({ code, message }: SkerryError): void {
    this.#roster.keepDoubted();
    for (const reply of this.#requests.values()) reply.reject(new SkerryError(code, message, { outcomeUnknown: true }));
  }

  /** Only rosters with members follow `joined`, so a topic that is not listed within a round trip has emptied. */
  #checkRoster(): void {
    if (!this.#roster.doubtAll()) return;
    void this.#host
      .post({})
      .catch(() => {})
      .then(() => this.#roster.dropDoubted());
  }

  async #answer(request: Message, correlation_id: unknown): Promise<void> {
    if (this.#requests.has(correlation_id)) return; // The echo of our own.
    try {
      const payload = await this.#listener.onRequest?.(request);
      if (payload !== undefined)
        await this.#host.post({ type: 'reply', topic: request.topic, payload, correlation_id });
    } catch (error) {
      this.#host.report(error);
    }
  }
}

const messageIn = ({ topic, sender, payload }: Message): Message => ({ topic, sender, payload });
