import { member, NOTHING, type Mode, type Outcome, type Reading, type Runner } from '../commands/runner.js';
import type {
  Aggregate,
  Document,
  Fields,
  Group,
  Index,
  Page,
  Patched,
  PatchOp,
  Path,
  Query,
  WriteOptions,
} from './document-types.js';

const INDEX_BUILD_MS = 3_600_000;

/** The commands on a collection, each of which can also be a step of a transaction. */
export class CollectionCommands<T, M extends Mode> {
  readonly name: string;
  readonly #runner: Runner<M>;

  constructor(runner: Runner<M>, name: string) {
    this.#runner = runner;
    this.name = name;
  }

  get(id: string): Outcome<M, Document<T> | null> {
    return this.#run<Document<T> | null>('document.get', { id }, { missing: null });
  }

  put(id: string, value: T, options?: WriteOptions): Outcome<M, Document<T>> {
    return this.#run('document.put', { id, value, ...options });
  }

  patch(id: string, ops: readonly PatchOp<T>[], options?: WriteOptions): Outcome<M, Patched> {
    return this.#run('document.patch', { id, ops, ...options });
  }

  /** Gives whether there was such a document. */
  delete(id: string, options?: Pick<WriteOptions, 'expected_revision'>): Outcome<M, boolean> {
    return this.#run<boolean>('document.delete', { id, ...options }, { read: () => true, missing: false });
  }

  clear(): Outcome<M, void> {
    return this.#run('collection.clear', {}, NOTHING);
  }

  /** One page. */
  query(query: Query<T> = {}): Outcome<M, Page<T>> {
    return this.#run('document.query', query);
  }

  explain(query: Query<T>): Outcome<M, { index: string | null; sorted_by_index: boolean }> {
    return this.#run('document.explain', query);
  }

  aggregate<Name extends string>(aggregate: Aggregate<T, Name>): Outcome<M, Group<Name>[]> {
    return this.#run('document.aggregate', aggregate, member<'groups', Group<Name>[]>('groups'));
  }

  /** Settles once the existing documents are covered. */
  createIndex(name: string, fields: readonly Path<T>[], options?: { unique?: boolean }): Outcome<M, Index> {
    return this.#run<Index>('index.create', { name, fields, ...options }, { timeoutMs: INDEX_BUILD_MS });
  }

  indexes(): Outcome<M, Index[]> {
    return this.#run('index.list', {}, member<'indexes', Index[]>('indexes'));
  }

  dropIndex(name: string): Outcome<M, void> {
    return this.#run('index.drop', { name }, NOTHING);
  }

  #run<R, Raw = R>(action: string, fields: object, reading?: Reading<Raw, R>): Outcome<M, R> {
    return this.#runner.run(action, { ...fields, collection: this.name }, reading);
  }
}

export class Collection<T = Fields> extends CollectionCommands<T, 'now'> {
  /** Every match, fetched `pageSize` at a time. Each page is a snapshot of its own. */
  async *find({
    pageSize,
    ...query
  }: Omit<Query<T>, 'limit' | 'offset' | 'after' | 'count'> & { pageSize?: number } = {}): AsyncGenerator<Document<T>> {
    let after: string | undefined;
    do {
      const page = await this.query({ ...query, limit: pageSize, after, count: false });
      yield* page.documents;
      after = page.next;
    } while (after !== undefined);
  }
}
