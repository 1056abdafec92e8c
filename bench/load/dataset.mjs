// Keys and values come from fixed seeds, so every store gets the same workload in every run.

/** @typedef {{key: string, value: string}} Entry */

export const KEY_PREFIX = 'key:';
/** As many as redis-benchmark puts in its keys. */
export const KEY_DIGITS = 12;

const ALPHABET = Buffer.from('0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz');
/** Values are slices of one random text, long enough that a compressor finds no overlap between neighbours. */
const TEXT_BYTES = 32 << 20;
const SAMPLE_SIZE = 200;

/** @type {string | undefined} */
let randomText;

/**
 * Maps 32-bit integers to well-spread ones.
 * @param {number} number
 */
export function scramble(number) {
  let bits = number + 1;
  for (let round = 0; round < 3; round++) bits = Math.imul(bits ^ (bits >>> 15), 0x9e3779b1);
  return (bits ^ (bits >>> 16)) >>> 0;
}

function buildRandomText() {
  const bytes = Buffer.allocUnsafe(TEXT_BYTES);
  for (let at = 0; at < TEXT_BYTES; at++) bytes[at] = ALPHABET[scramble(at) % ALPHABET.length];
  return bytes.toString('latin1');
}

/**
 * @param {number} seed
 * @param {number} bytes
 */
export function textOf(seed, bytes) {
  randomText ??= buildRandomText();
  const start = scramble(seed) % (TEXT_BYTES - bytes);
  return randomText.slice(start, start + bytes);
}

/** @param {number} keyNumber */
export const keyOf = (keyNumber) => KEY_PREFIX + String(keyNumber).padStart(KEY_DIGITS, '0');

/**
 * Positions spread evenly below `count`.
 * @param {number} count
 */
export function samplePositions(count, size = SAMPLE_SIZE) {
  const length = Math.min(count, size);
  return Array.from({ length }, (_, index) => Math.floor((index * count) / length));
}

/** The keys numbered below `size`, in a random order. Each generation gives every key another value. */
export class Dataset {
  constructor({ size = 100_000, valueBytes = 256, seed = 0 } = {}) {
    this.size = size;
    this.valueBytes = valueBytes;
    /** The key number at each position. */
    this.order = new Uint32Array(size);
    for (let position = 0; position < size; position++) {
      const other = scramble(scramble(seed) + position) % (position + 1);
      this.order[position] = this.order[other];
      this.order[other] = position;
    }
  }

  /** @param {number} keyNumber */
  valueFor(keyNumber, generation = 0) {
    return textOf(scramble(generation) + keyNumber, this.valueBytes);
  }

  /**
   * @param {number} position
   * @returns {Entry}
   */
  entryAt(position, generation = 0) {
    const keyNumber = this.order[position];
    return { key: keyOf(keyNumber), value: this.valueFor(keyNumber, generation) };
  }

  /** At most `count` entries, from the position `first` on. */
  entries(first = 0, count = this.size, generation = 0) {
    const length = Math.min(count, this.size - first);
    return Array.from({ length }, (_, index) => this.entryAt(first + index, generation));
  }

  /** Entries spread over the first `count` positions. */
  sample(count = this.size, generation = 0) {
    return samplePositions(Math.min(count, this.size)).map((position) => this.entryAt(position, generation));
  }
}
