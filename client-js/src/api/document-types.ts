/** An integer beyond 2^53 is a bigint, so that it stays exact. */
export type Numeric = number | bigint;

/** What a collection holds unless it is given a type. */
export type Fields = Record<string, unknown>;

/** A member of `T`, or a dotted path that starts with one. */
export type Path<T> = (keyof T & string) | `${keyof T & string}.${string}`;

export interface Document<T = Fields> {
  id: string;
  revision: number;
  value: T;
  expires_at_ms?: number;
}

export type Filter<T> = Partial<T> & { [path: `${string}.${string}`]: unknown };

export type Condition<T> =
  | { field: Path<T>; op: '==' | '!=' | 'contains'; value: unknown }
  | { field: Path<T>; op: '<' | '<=' | '>' | '>='; value: Numeric | string }
  | { field: Path<T>; op: 'in'; value: readonly unknown[] }
  | { field: Path<T>; op: 'prefix'; value: string }
  | { field: Path<T>; op: 'exists'; value?: boolean };

export interface Selection<T> {
  filter?: Filter<T>;
  where?: readonly Condition<T>[];
}

export interface Sort<T> {
  field: Path<T>;
  direction: 'asc' | 'desc';
}

export interface Query<T> extends Selection<T> {
  sort?: Sort<T>;
  /** The other members are left out of the values, whatever their type says. */
  projection?: readonly Path<T>[];
  limit?: number;
  offset?: number;
  after?: string;
  count?: boolean;
}

export interface Page<T> {
  documents: Document<T>[];
  total?: number;
  next?: string;
}

export interface WriteOptions {
  /** 0 means that the document must be absent. */
  expected_revision?: number;
  ttl_ms?: number;
}

/** `path` is an array when a name holds a dot. */
export type PatchOp<T = Fields> = { path: Path<T> | readonly string[] } & (
  | { op: 'set' | 'push' | 'pull'; value: unknown }
  | { op: 'delete' }
  | { op: 'add'; value?: Numeric; min?: Numeric; max?: Numeric }
);

export interface Patched {
  id: string;
  revision: number;
  /** The sum for each `add`, and `null` for the other operations. */
  results: (Numeric | null)[];
}

export interface Aggregate<T, Name extends string> extends Selection<T> {
  group_by?: readonly Path<T>[];
  values: Record<Name, { op: 'count' | 'sum' | 'avg' | 'min' | 'max'; field?: Path<T> }>;
}

export interface Group<Name extends string> {
  key: unknown[];
  values: Record<Name, Numeric | string | null>;
}

export interface Index {
  collection: string;
  name: string;
  fields: string[];
  unique: boolean;
}
