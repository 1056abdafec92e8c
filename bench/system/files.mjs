import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';

const WRITE_CHUNK_BYTES = 1 << 20;

/**
 * Writes the text of each item into a new file, and returns its path.
 * @template T
 * @param {string} folder
 * @param {string} name
 * @param {Iterable<T>} items
 * @param {(item: T) => string} textOf
 */
export function saveItems(folder, name, items, textOf) {
  const path = join(folder, name);
  // Written through, or the kernel would flush it during a run and slow the server's own flushes.
  const file = openSync(path, 'as');
  let chunk = '';
  for (const item of items) {
    chunk += textOf(item);
    if (chunk.length < WRITE_CHUNK_BYTES) continue;
    writeSync(file, chunk, null, 'latin1');
    chunk = '';
  }
  writeSync(file, chunk, null, 'latin1');
  closeSync(file);
  return path;
}
