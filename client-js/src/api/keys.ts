import { member, type Mode, type Outcome, type Runner } from '../commands/runner.js';
import type { Http } from '../wire/http.js';
import { readEntry, spell, type Bytes, type SpeltEntry, type StoredBytes } from './bytes.js';
import { followFeed, readFeedHead, type Change, type FeedOptions } from './feed.js';

export interface KeyEntry {
  key: StoredBytes;
  value: StoredBytes;
  /** In RFC 3339. */
  expires_at?: string;
}

export interface VersionedEntry extends KeyEntry {
  version: number;
}

/** A `prefix`, or `start <= key < end`. */
export interface ScanOptions {
  prefix?: Bytes;
  start?: Bytes;
  end?: Bytes;
  reverse?: boolean;
  pageSize?: number;
}

/** The commands on single keys, each of which can also be a step of a transaction. */
export class KeyCommands<M extends Mode> {
  readonly #runner: Runner<M>;

  constructor(runner: Runner<M>) {
    this.#runner = runner;
  }

  get(key: Bytes): Outcome<M, VersionedEntry | null> {
    const read = (entry: SpeltEntry | null) => entry && readEntry<VersionedEntry>(entry);
    return this.#runner.run('kv.get', spell('key', key), { read });
  }

  /** Gives the key's new version. An `expected_version` of 0 means that it must be absent. */
  put(key: Bytes, value: Bytes, options?: { ttl_ms?: number; expected_version?: number }): Outcome<M, number> {
    const payload = { ...spell('key', key), ...spell('value', value), ...options };
    return this.#runner.run('kv.put', payload, member<'version', number>('version'));
  }

  /** Gives whether there was such a key. */
  delete(key: Bytes, options?: { expected_version?: number }): Outcome<M, boolean> {
    return this.#runner.run('kv.delete', { ...spell('key', key), ...options }, member<'deleted', boolean>('deleted'));
  }
}

export class Keys extends KeyCommands<'now'> {
  readonly #runner: Runner<'now'>;
  readonly #http: Http;

  /** @internal */
  constructor(runner: Runner<'now'>, http: Http) {
    super(runner);
    this.#runner = runner;
    this.#http = http;
  }

  /** In the order of the keys' bytes. Each page is a snapshot of its own. */
  scan(options: ScanOptions = {}): AsyncGenerator<KeyEntry> {
    return this.#scan(options, false);
  }

  /** A scan that leaves the values on the server. */
  async *list(options: ScanOptions = {}): AsyncGenerator<StoredBytes> {
    for await (const { key } of this.#scan(options, true)) yield key;
  }

  /** The cursor of the feed's present end. */
  feedHead(): Promise<string> {
    return readFeedHead(this.#http);
  }

  /** Follows the changes to the keys of the server's home scope, which is the only one that has a feed. */
  changes(options: FeedOptions): AsyncGenerator<Change> {
    return followFeed(this.#http, options);
  }

  async *#scan({ reverse, pageSize, ...bounds }: ScanOptions, keys_only: boolean): AsyncGenerator<KeyEntry> {
    const request = { reverse, limit: pageSize, keys_only };
    for (const [name, bound] of Object.entries(bounds)) {
      if (bound !== undefined) Object.assign(request, spell(name, bound));
    }
    let page: string | undefined;
    do {
      const found = await this.#runner.run<{ items: SpeltEntry[]; next_page?: string }>('kv.scan', {
        ...request,
        page,
      });
      yield* found.items.map(readEntry<KeyEntry>);
      page = found.next_page;
    } while (page !== undefined);
  }
}
