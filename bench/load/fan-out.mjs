import { setTimeout as sleep } from 'node:timers/promises';
import { check } from '../errors.mjs';
import { checkEqual } from './checks.mjs';
import { textOf } from './dataset.mjs';
import { PayloadCounter } from './payload-counter.mjs';
import { measure, percentile } from './timing.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { Connection } from '../system/websocket.mjs' */
/** @import { Run, Timed } from './timing.mjs' */

/**
 * One topic of a server. Equally long payloads must make equally long deliveries.
 * @typedef {object} Channel
 * @property {() => Promise<Connection>} openPublisher
 * @property {() => Promise<Connection>} openSubscriber
 * @property {(payload: string) => string} encode
 * @property {() => (message: string) => unknown[]} newDecoder Makes a reader of one subscriber's payloads.
 */

export const SUBSCRIBERS = 500;
const IN_FLIGHT = 64;
const PAYLOAD_BYTES = 256;
const DRAIN_TIMEOUT_SECONDS = 20;

/** @param {number} number */
const payloadOf = (number) => textOf(number, PAYLOAD_BYTES);

/**
 * Times messages, each in flight until the last subscriber has it. Every subscriber must get exactly
 * the bytes that are due to it, and the first also decodes them.
 * @param {Timed} server
 * @param {Channel} channel
 * @param {Options} options
 */
export async function measureFanOut(server, channel, options) {
  const [publisher, ...subscribers] = await Promise.all([
    channel.openPublisher(),
    ...Array.from({ length: SUBSCRIBERS }, () => channel.openSubscriber()),
  ]);
  publisher.send(channel.encode(payloadOf(0)));
  const probes = await Promise.all(subscribers.map((subscriber) => subscriber.next()));
  for (const probe of probes) checkEqual(channel.newDecoder()(probe), [payloadOf(0)], 'the first message');

  const fanOut = new FanOut(channel, publisher, subscribers, Buffer.byteLength(probes[0]));
  return measure(server, options, (seconds) => fanOut.run(seconds));
}

class FanOut {
  #channel;
  #publisher;
  #deliveryBytes;
  #counters;
  #published = 0;
  #deadline = 0;
  /** A message has the slot of its number modulo IN_FLIGHT. */
  #slots = Array.from({ length: IN_FLIGHT }, () => ({ sentAt: 0, awaitedBy: 0 }));
  #inFlight = 0;
  /** @type {number[]} */
  #latenciesMs = [];
  #drained = () => {};
  /** @type {(error: Error) => void} */
  #fail = () => {};
  /** @type {Promise<Error>} */
  #failure = new Promise((resolve) => (this.#fail = resolve));

  /**
   * @param {Channel} channel
   * @param {Connection} publisher
   * @param {Connection[]} subscribers
   * @param {number} deliveryBytes
   */
  constructor(channel, publisher, subscribers, deliveryBytes) {
    this.#channel = channel;
    this.#publisher = publisher;
    this.#deliveryBytes = deliveryBytes;
    this.#counters = subscribers.map((subscriber, index) => this.#count(subscriber, { decode: index === 0 }));
    this.#checkPayloads(subscribers[0]);
    publisher.listen((message) => this.#fail(new Error(`the publisher was sent ${message.slice(0, 200)}`)));
    for (const connection of [publisher, ...subscribers]) connection.ended.then(this.#fail);
  }

  /**
   * Publishes for so long, and then waits for the last delivery. The wait is timed too.
   * @param {number} seconds
   * @returns {Promise<Run>}
   */
  async run(seconds) {
    this.#latenciesMs = [];
    const began = performance.now();
    this.#deadline = began + seconds * 1000;
    /** @type {Promise<void>} */
    const drained = new Promise((resolve) => (this.#drained = resolve));
    while (this.#inFlight < IN_FLIGHT) this.#publish();
    const overdue = sleep((seconds + DRAIN_TIMEOUT_SECONDS) * 1000, undefined, { ref: false });
    const failure = await Promise.race([this.#failure, drained, overdue]);
    if (failure) throw failure;
    const elapsedMs = performance.now() - began;

    const due = this.#published * this.#deliveryBytes;
    for (const { bytes } of this.#counters) check(bytes === due, `a subscriber got ${bytes} bytes instead of ${due}`);
    const answered = this.#latenciesMs.length;
    return { answered, rate: (answered * 1000) / elapsedMs, p99Ms: percentile(this.#latenciesMs, 99) };
  }

  #publish() {
    const number = this.#published++;
    this.#inFlight++;
    this.#slots[number % IN_FLIGHT] = { sentAt: performance.now(), awaitedBy: SUBSCRIBERS };
    this.#publisher.send(this.#channel.encode(payloadOf(number)));
  }

  /**
   * @param {Connection} subscriber
   * @param {{decode: boolean}} settings
   */
  #count(subscriber, settings) {
    const counter = new PayloadCounter();
    let delivered = 0;
    subscriber.tap((bytes) => {
      counter.add(bytes);
      while ((delivered + 1) * this.#deliveryBytes <= counter.bytes) this.#noteDelivery(delivered++);
    }, settings);
    return counter;
  }

  /** @param {number} number */
  #noteDelivery(number) {
    const slot = this.#slots[number % IN_FLIGHT];
    if (--slot.awaitedBy > 0) return;
    const now = performance.now();
    this.#latenciesMs.push(now - slot.sentAt);
    this.#inFlight--;
    if (now < this.#deadline) this.#publish();
    else if (this.#inFlight === 0) this.#drained();
  }

  /** @param {Connection} subscriber */
  #checkPayloads(subscriber) {
    const decode = this.#channel.newDecoder();
    let number = 0;
    subscriber.listen((message) => {
      for (const payload of decode(message)) {
        if (payload !== payloadOf(number)) this.#fail(new Error(`message ${number} came as ${message.slice(0, 200)}`));
        number++;
      }
    });
  }
}
