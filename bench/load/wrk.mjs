import { closeSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { check } from '../errors.mjs';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { printedBy } from '../system/tools.mjs';
import { keyOf } from './dataset.mjs';

/** @import { Endpoint, Request } from '../system/http.mjs' */
/** @import { Run } from './timing.mjs' */

/** @type {import('../system/tools.mjs').Tool} */
export const WRK = { name: 'wrk', command: 'wrk', debianPackage: 'wrk', readVersion: () => printedBy('wrk', '-v') };

export const CONNECTIONS = 64;
export const KEY_PLACEHOLDER = '#'.repeat(keyOf(0).length);

const SCRIPT = fileURLToPath(new URL('replay.lua', import.meta.url));
const REQUEST_TIMEOUT_SECONDS = 15;
const WRITE_CHUNK_BYTES = 1 << 20;

/** Requests built ahead of time, so that wrk takes little processor time from the server. */
export class Replay {
  #folder = temporaryFolder('wrk');
  #url;
  #scriptArgs;

  /**
   * @param {Endpoint} endpoint
   * @param {Request[]} requests
   * @param {Uint32Array} [keyNumbers] The keys that take the place of KEY_PLACEHOLDER, in turn.
   */
  constructor(endpoint, requests, keyNumbers) {
    endpoint.disconnect();
    this.#url = endpoint.url;
    this.#scriptArgs = [this.#save('requests', requests, (request) => `${endpoint.encode(request)}\0`)];
    if (keyNumbers) this.#scriptArgs.push(this.#save('keys', keyNumbers, keyOf), KEY_PLACEHOLDER);
  }

  /**
   * Sends the requests from the first on, in a cycle. Throws if any of them fails.
   * @param {number} seconds
   * @returns {Promise<Run>}
   */
  async run(seconds, connections = CONNECTIONS) {
    const load = ['-t1', `-c${connections}`, `-d${seconds}s`, `--timeout=${REQUEST_TIMEOUT_SECONDS}s`];
    const wrk = new Child(WRK, [...load, '-s', SCRIPT, this.#url, '--', ...this.#scriptArgs]);
    const output = await wrk.output((seconds + 60) * 1000);
    const summary = output.match(/^\{.*\}$/m);
    check(summary, `wrk printed no summary\n${output}`);
    const { answered, microseconds, p99Microseconds, badStatuses, socketErrors, timeouts } = JSON.parse(summary[0]);
    check(
      answered > 0 && badStatuses + socketErrors + timeouts === 0,
      `wrk saw ${answered} answers, ${badStatuses} error statuses, ${socketErrors} socket errors, ${timeouts} timeouts`,
    );
    return { answered, rate: (answered * 1e6) / microseconds, p99Ms: p99Microseconds / 1000 };
  }

  discard() {
    removeFolder(this.#folder);
  }

  /**
   * @template T
   * @param {string} name
   * @param {Iterable<T>} items
   * @param {(item: T) => string} textOf
   */
  #save(name, items, textOf) {
    const path = join(this.#folder, name);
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
}
