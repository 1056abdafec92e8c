import { auditWrites, checkEqual } from './checks.mjs';
import { Dataset, samplePositions, scramble, textOf } from './dataset.mjs';
import { PacketReplay } from './packets.mjs';
import { measure } from './timing.mjs';
import { loadInTransactions, MAX_TRANSACTION_STEPS } from './transactions.mjs';
import { PREFILL_BATCH_BYTES } from './writes.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { Packet, PathSession } from '../stores/path-session.mjs' */
/** @import { Command, Skerry } from '../stores/skerry.mjs' */

/** @typedef {ReturnType<Collection['valueFor']>} Value */

export const KB = 2 ** 10;
export const MB = 2 ** 20;

/** About what one item takes as JSON. */
const ITEM_BYTES = 71;
const NAME_BYTES = 32;

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} numberOf
 */
export const sumOf = (items, numberOf) => items.reduce((sum, item) => sum + numberOf(item), 0);

/** Documents whose ids are the numbers below `size`. Each generation gives every one another value. */
export class Collection {
  constructor({ name = 'docs', size = 10_000, bytes = KB, owners = 100 } = {}) {
    this.name = name;
    this.size = size;
    this.bytes = bytes;
    this.owners = owners;
    this.itemCount = Math.floor(bytes / ITEM_BYTES);
    /** The numbers in a random order. */
    this.order = [...new Dataset({ size }).order];
  }

  /** @param {number} number */
  ownerOf(number) {
    return `owner${number % this.owners}`;
  }

  /** @param {number} number */
  valueFor(number, generation = 0) {
    const seed = scramble(scramble(generation) + number);
    /** @type {Record<string, {name: string, qty: number, ok: boolean}>} */
    const items = {};
    for (let item = 0; item < this.itemCount; item++) {
      items[`k${item}`] = { name: textOf(seed + item, NAME_BYTES), qty: (seed + item) % 100, ok: item % 2 === 0 };
    }
    return { owner: this.ownerOf(number + generation), stats: { count: seed % 1_000_000 }, items };
  }

  /**
   * A request of the path protocol.
   * @param {string} operation
   * @param {number} number
   * @param {{path?: string, [field: string]: unknown}} [fields]
   * @returns {Packet}
   */
  packet(operation, number, { path, ...fields } = {}) {
    return { operation, table: this.name, key: path ? `${number}.${path}` : String(number), ...fields };
  }

  /**
   * @param {string} action
   * @param {object} payload Without the collection.
   * @returns {Command}
   */
  command(action, payload) {
    return { action, payload: { collection: this.name, ...payload } };
  }

  /** @param {number} number */
  putCommand(number, generation = 0) {
    return this.command('document.put', { id: String(number), value: this.valueFor(number, generation) });
  }

  /** @param {number} number */
  getCommand(number) {
    return this.command('document.get', { id: String(number) });
  }

  /** The first `count` numbers of the order, thinned out. */
  sample(count = this.size) {
    return samplePositions(Math.min(count, this.size)).map((position) => this.order[position]);
  }
}

/**
 * Stores generation 0 of the collection.
 * @param {Skerry} skerry
 * @param {Collection} collection
 */
export async function storeDocuments(skerry, collection) {
  const batchSize = Math.min(Math.floor(PREFILL_BATCH_BYTES / collection.bytes), MAX_TRANSACTION_STEPS);
  if (batchSize > 0) {
    await loadInTransactions(skerry, collection.size, (at) => collection.putCommand(collection.order[at]), batchSize);
    return;
  }
  // Only the path protocol takes a request of more than 1 MiB.
  const session = await skerry.logIn();
  for (const number of collection.order) {
    await session.send(collection.packet('set', number, { value: collection.valueFor(number) }));
  }
}

/**
 * @param {PathSession} session
 * @param {Collection} collection
 * @param {number} number
 */
export async function checkDocument(session, collection, number, generation = 0) {
  const value = await session.send(collection.packet('get', number));
  checkEqual(value, collection.valueFor(number, generation), `document ${number} of ${collection.name}`);
}

/**
 * Starts an audit of writes that each add 1 to the total of `countOf` over a table's values.
 * @param {PathSession} session
 * @param {string} table
 * @param {(value: any) => number} countOf
 */
export function auditTotal(session, table, countOf) {
  return auditWrites({ name: 'Skerry', countWrites: async () => sumOf(await session.valuesIn(table), countOf) });
}

/**
 * Starts an audit of writes that each raise the revision of one document.
 * @param {Skerry} skerry
 * @param {Collection} collection
 */
export function auditRevisions(skerry, collection) {
  const countWrites = async () => {
    const documents = [];
    let after;
    do {
      const page = await skerry.resultOf(collection.command('document.query', { projection: [], limit: 1000, after }));
      documents.push(...page.documents);
      after = page.next;
    } while (after);
    return sumOf(documents, ({ revision }) => revision);
  };
  return auditWrites({ name: skerry.name, countWrites });
}

/**
 * Times requests that each add 1 to a number which `countOf` takes in.
 * @param {Skerry} skerry
 * @param {Collection} collection
 * @param {Packet[]} adds
 * @param {(value: Value) => number} countOf
 * @param {Options} options
 */
export async function measureAdds(skerry, collection, adds, countOf, options) {
  const session = await skerry.logIn();
  const audit = await auditTotal(session, collection.name, countOf);
  const replay = await PacketReplay.build(session, adds);
  let acknowledged = 0;
  const measurement = await measure(skerry, options, async (seconds) => {
    const run = await replay.run(seconds);
    acknowledged += run.answered;
    return run;
  });
  await audit({ acknowledged, inFlight: 0 });
  return measurement;
}
