import type { Document, Selection, Sort } from '../api/document-types.js';
import { guarded } from '../errors.js';
import type { Changes, Frame } from './frames.js';
import type { Host } from './subscriber.js';

/** All the matches, one document by `id`, or with `sort` and `limit` the first N. */
export type LiveSelection<T> = Selection<T> &
  ({ id?: string; sort?: never; limit?: never } | { sort: Sort<T>; limit: number; id?: never });

export interface LiveQueryListener<T> {
  /** Called with the first result and with each later one, also across reconnects, if anything changed. */
  onChange?: (documents: readonly Document<T>[], changes: Changes<T>) => void;
  /** The query has ended, or `onChange` threw. */
  onError?: (error: unknown) => void;
}

/** The server's order, by UTF-8 bytes, is that of code points. `<` compares UTF-16 units instead. */
function byId({ id: left }: { id: string }, { id: right }: { id: string }): number {
  let at = 0;
  while (at < left.length && left[at] === right[at]) at++;
  return (left.codePointAt(at) ?? -1) - (right.codePointAt(at) ?? -1);
}

function difference<T>(before: readonly Document<T>[], after: readonly Document<T>[]): Changes<T> {
  const revisions = new Map(before.map(({ id, revision }) => [id, revision]));
  const changes: Changes<T> = { added: [], updated: [], removed: [] };
  for (const document of after) {
    const revision = revisions.get(document.id);
    if (revision === undefined) changes.added.push(document);
    else if (revision !== document.revision) changes.updated.push(document);
    revisions.delete(document.id);
  }
  return { ...changes, removed: [...revisions.keys()] };
}

export class LiveQuery<T> {
  readonly #host: Host;
  readonly #onChange: NonNullable<LiveQueryListener<T>['onChange']>;
  #documents: readonly Document<T>[] | undefined;

  /** @internal */
  constructor(host: Host, listener: LiveQueryListener<T>) {
    this.#host = host;
    this.#onChange = guarded(listener.onChange?.bind(listener), host.report);
  }

  /** The latest result: in sort order for a top N, and otherwise by id. Each change makes a new array. */
  get documents(): readonly Document<T>[] {
    return this.#documents ?? [];
  }

  close(): void {
    this.#host.unsubscribe();
  }

  /** @internal */
  receive(frame: Frame): void {
    if (frame.type === 'snapshot') this.#replace(frame.documents as Document<T>[]);
    else if (frame.type === 'changes') this.#apply(frame as Changes<T>, frame.order);
  }

  #replace(documents: Document<T>[]): void {
    const changes = difference(this.documents, documents);
    const isNews = !this.#documents || Object.values(changes).some((list: unknown[]) => list.length > 0);
    if (isNews) this.#show(documents, changes);
  }

  #apply({ added, updated, removed }: Changes<T>, order: string[] | undefined): void {
    const current = new Map([...this.documents, ...added, ...updated].map((document) => [document.id, document]));
    for (const id of removed) current.delete(id);
    const documents = order ? order.map((id) => current.get(id) as Document<T>) : [...current.values()];
    if (!order && added.length > 0) documents.sort(byId);
    this.#show(documents, { added, updated, removed });
  }

  #show(documents: Document<T>[], changes: Changes<T>): void {
    this.#documents = documents;
    this.#onChange(documents, changes);
  }
}
