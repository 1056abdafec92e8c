import { checkEqual } from './checks.mjs';
import { loadInTransactions } from './transactions.mjs';
import { forEachConcurrently } from './writes.mjs';
import { CONNECTIONS } from './wrk.mjs';

/** @import { LiveSocket } from '../stores/live-socket.mjs' */
/** @import { Skerry } from '../stores/skerry.mjs' */
/** @import { Collection } from './documents.mjs' */

/**
 * Numbered queries that match none of a Collection's own values.
 * @typedef {object} QueryKind
 * @property {(number: number) => object} queryOf
 * @property {(number: number) => object} matchOf A value that this query matches, and no other.
 */

/** @type {QueryKind} */
export const EQUALITY = {
  queryOf: (number) => ({ filter: { owner: `watcher${number}` } }),
  matchOf: (number) => ({ owner: `watcher${number}` }),
};

/** Spreads 10,000 ranges over all the counts that a Collection holds. */
const RANGE_SPACING = 100;

/**
 * Each range lies between two whole numbers, so the stored counts fall among the ranges but in none.
 * @type {QueryKind}
 */
export const RANGE = {
  queryOf: (number) => ({
    where: [
      { field: 'stats.count', op: '>=', value: number * RANGE_SPACING + 0.25 },
      { field: 'stats.count', op: '<', value: number * RANGE_SPACING + 0.75 },
    ],
  }),
  matchOf: (number) => ({ stats: { count: number * RANGE_SPACING + 0.5 } }),
};

/** Distinct live queries on one collection, on sockets that each have a capability of their own. */
export class LiveQueries {
  /** @type {LiveSocket[]} */
  sockets = [];
  #skerry;
  #collection;
  #kind;
  #perSocket;

  /**
   * @param {Skerry} skerry
   * @param {Collection} collection
   * @param {QueryKind} kind
   * @param {{sockets: number, perSocket?: number}} shape
   */
  static async open(skerry, collection, kind, { sockets, perSocket = 1 }) {
    const queries = new LiveQueries(skerry, collection, kind, perSocket);
    await forEachConcurrently(sockets, CONNECTIONS, (index) => queries.#openSocket(index));
    return queries;
  }

  /**
   * @param {Skerry} skerry
   * @param {Collection} collection
   * @param {QueryKind} kind
   * @param {number} perSocket
   */
  constructor(skerry, collection, kind, perSocket) {
    this.#skerry = skerry;
    this.#collection = collection;
    this.#kind = kind;
    this.#perSocket = perSocket;
  }

  /**
   * A put of the one document that a query is to see.
   * @param {number} number
   * @param {object} [otherFields]
   */
  matchingPut(number, otherFields) {
    const document = { id: `match-${number}`, value: { ...otherFields, ...this.#kind.matchOf(number) } };
    return { document, command: this.#collection.command('document.put', document) };
  }

  /** Checks that no query has been sent anything so far, and that each is sent a write that matches it. */
  async checkLive() {
    const total = this.sockets.length * this.#perSocket;
    await forEachConcurrently(this.sockets.length, CONNECTIONS, (at) => this.sockets[at].ask({ type: 'ping' }, 'pong'));
    await loadInTransactions(this.#skerry, total, (number) => this.matchingPut(number).command);
    for (const [index, socket] of this.sockets.entries()) {
      const unseen = new Set(this.#numbersOn(index));
      while (unseen.size > 0) {
        const frame = await socket.expect('changes');
        const number = Number(frame.subscription);
        checkEqual(unseen.delete(number), true, `the name of a query on socket ${index}`);
        checkChange(frame, 'added', this.matchingPut(number).document);
      }
    }
  }

  /** @param {number} index */
  async #openSocket(index) {
    const collection = this.#collection.name;
    const socket = await this.#skerry.openLive(`user${index}`, collection, 'subscribe');
    this.sockets[index] = socket;
    for (const number of this.#numbersOn(index)) {
      const request = { type: 'subscribe', subscription: String(number), collection, ...this.#kind.queryOf(number) };
      checkEqual((await socket.ask(request, 'snapshot')).documents, [], `the snapshot of query ${number}`);
    }
  }

  /** @param {number} index */
  #numbersOn(index) {
    return Array.from({ length: this.#perSocket }, (_, offset) => index * this.#perSocket + offset);
  }
}

/**
 * Checks that a `changes` frame tells of this document alone.
 * @param {{added: any[], updated: any[], removed: string[]}} frame
 * @param {'added' | 'updated'} change
 * @param {{id: string, value: object}} document
 */
export function checkChange(frame, change, document) {
  const [added, updated] = [frame.added, frame.updated].map((list) => list.map(({ id, value }) => ({ id, value })));
  const expected = { added: [], updated: [], removed: [], [change]: [document] };
  checkEqual({ added, updated, removed: frame.removed }, expected, `the query that matches ${document.id}`);
}
