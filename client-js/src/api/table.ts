import type { Runner } from '../commands/runner.js';
import { hasCode } from '../errors.js';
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
    const { id, path } = locate(key);
    await this.#documents.patch(id, [{ op: 'set', path, value }]);
  }

  /** Gives the sum. What is absent counts as 0. */
  async add(key: string, amount: Numeric = 1): Promise<Numeric> {
    const { results } = await this.#change(key, 'add', amount, 0);
    return results.at(-1) as Numeric;
  }

  async push(key: string, element: unknown): Promise<void> {
    await this.#change(key, 'push', element, []);
  }

  /** Removes every equal element. */
  async pull(key: string, element: unknown): Promise<void> {
    await this.#change(key, 'pull', element, []);
  }

  async delete(key: string): Promise<void> {
    const { id, path } = locate(key);
    await this.#documents.patch(id, [{ op: 'delete', path }]);
  }

  async all<Value = unknown>(): Promise<{ id: string; value: Value }[]> {
    const rows = [];
    for await (const { id, value } of this.#documents.find()) rows.push({ id, value: value as Value });
    return rows;
  }

  /** A patch starts an absent document as `{}`, so a key with no dot must first be made a number or an array. */
  async #change(key: string, op: 'add' | 'push' | 'pull', value: unknown, empty: 0 | []): Promise<Patched> {
    const { id, path } = locate(key);
    const change = { op, path, value } as PatchOp;
    try {
      return await this.#documents.patch(id, [change]);
    } catch (error) {
      if (path.length > 0 || !hasCode(error, 'wrong_type')) throw error;
    }
    try {
      return await this.#documents.patch(id, [{ op: 'set', path, value: empty }, change], { expected_revision: 0 });
    } catch (error) {
      if (!hasCode(error, 'conflict')) throw error;
    }
    // It exists after all: another caller has just made it, or it really has another type.
    return this.#documents.patch(id, [change]);
  }
}
