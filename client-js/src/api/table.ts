import type { Runner } from '../commands/runner.js';
import { Collection } from './collection.js';
import type { Document, Numeric, Patched, PatchOp } from './document-types.js';

function locate(key: string): { id: string; path: string[] } {
  const [id = '', ...path] = key.split('.');
  return { id, path };
}

/** A collection in the manner of quick.db. A key is a document's id and then member names, joined by dots. */
export class Table {
  readonly #runner: Runner<'now'>;
  readonly #documents: Collection;

  constructor(runner: Runner<'now'>, name: string) {
    this.#runner = runner;
    this.#documents = new Collection(runner, name);
  }

  /** Gives `null` if nothing is there. */
  get<Value = unknown>(key: string): Promise<Value | null> {
    return this.#runner.run<Value | null, Document<Value>>(
      'document.get',
      { collection: this.#documents.name, ...locate(key) },
      { read: ({ value }) => value, missing: null },
    );
  }

  /** Whether something other than `null` is there. */
  async has(key: string): Promise<boolean> {
    return (await this.get(key)) !== null;
  }

  async set(key: string, value: unknown): Promise<void> {
    await this.#patch(key, (path) => ({ op: 'set', path, value }));
  }

  /** Gives the sum. What is absent counts as 0. */
  async add(key: string, amount: Numeric = 1): Promise<Numeric> {
    const { results } = await this.#patch(key, (path) => ({ op: 'add', path, value: amount }));
    return results[0] as Numeric;
  }

  async push(key: string, element: unknown): Promise<void> {
    await this.#patch(key, (path) => ({ op: 'push', path, value: element }));
  }

  /** Removes every equal element. */
  async pull(key: string, element: unknown): Promise<void> {
    await this.#patch(key, (path) => ({ op: 'pull', path, value: element }));
  }

  async delete(key: string): Promise<void> {
    await this.#patch(key, (path) => ({ op: 'delete', path }));
  }

  async all<Value = unknown>(): Promise<{ id: string; value: Value }[]> {
    const rows = [];
    for await (const { id, value } of this.#documents.find()) rows.push({ id, value: value as Value });
    return rows;
  }

  #patch(key: string, operationAt: (path: string[]) => PatchOp): Promise<Patched> {
    const { id, path } = locate(key);
    return this.#documents.patch(id, [operationAt(path)]);
  }
}
