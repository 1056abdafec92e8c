import { SkerryError } from '../errors.js';
import { fromBase64, toBase64 } from '../wire/base64.js';

/** A string stands for its UTF-8. */
export type Bytes = string | Uint8Array | StoredBytes;

/** A key or a value from the server, which can be read either way. */
export class StoredBytes {
  readonly #content: string | Uint8Array;

  /** @internal */
  constructor(content: string | Uint8Array) {
    this.#content = content;
  }

  /** Whether the bytes are valid UTF-8. */
  get isText(): boolean {
    return typeof this.#content === 'string';
  }

  /** Throws unless `isText`, since decoding would change the data. */
  get text(): string {
    if (typeof this.#content === 'string') return this.#content;
    throw new SkerryError('wrong_type', 'these bytes are not UTF-8');
  }

  get bytes(): Uint8Array {
    return typeof this.#content === 'string' ? new TextEncoder().encode(this.#content) : this.#content;
  }
}

/** Bytes travel under `name` if they are text, and otherwise under `name_base64`. */
type Spelt<Name extends string> = Partial<Record<Name | `${Name}_base64`, string>>;

export function spell(name: string, bytes: Bytes): Record<string, unknown> {
  if (bytes instanceof StoredBytes) return spell(name, bytes.isText ? bytes.text : bytes.bytes);
  if (bytes instanceof Uint8Array) return { [`${name}_base64`]: toBase64(bytes) };
  return { [name]: bytes ?? null }; // The server refuses null, but would take a missing value for an empty one.
}

function unspell(text: string | undefined, base64: string | undefined): StoredBytes | undefined {
  if (text !== undefined) return new StoredBytes(text);
  return base64 === undefined ? undefined : new StoredBytes(fromBase64(base64));
}

export type SpeltEntry = Spelt<'key'> & Spelt<'value'>;

/** Turns the key and the value of something from the server into `StoredBytes`, and keeps its other members. */
export function readEntry<Entry>({ key, key_base64, value, value_base64, ...others }: SpeltEntry): Entry {
  return { ...others, key: unspell(key, key_base64), value: unspell(value, value_base64) } as Entry;
}
