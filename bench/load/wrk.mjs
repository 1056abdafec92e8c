import { fileURLToPath } from 'node:url';
import { check } from '../errors.mjs';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { saveItems } from '../system/files.mjs';
import { printedBy } from '../system/tools.mjs';
import { keyOf } from './dataset.mjs';
import { runOf, summaryIn } from './timing.mjs';

/** @import { Endpoint, Request } from '../system/http.mjs' */
/** @import { Run } from './timing.mjs' */

/** @type {import('../system/tools.mjs').Tool} */
export const WRK = { name: 'wrk', command: 'wrk', debianPackage: 'wrk', readVersion: () => printedBy('wrk', '-v') };

export const CONNECTIONS = 64;
export const KEY_PLACEHOLDER = '#'.repeat(keyOf(0).length);

const SCRIPT = fileURLToPath(new URL('replay.lua', import.meta.url));
const REQUEST_TIMEOUT_SECONDS = 15;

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
    this.#scriptArgs = [saveItems(this.#folder, 'requests', requests, (request) => `${endpoint.encode(request)}\0`)];
    if (keyNumbers) this.#scriptArgs.push(saveItems(this.#folder, 'keys', keyNumbers, keyOf), KEY_PLACEHOLDER);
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
    const { badStatuses, socketErrors, timeouts, ...timing } = summaryIn(output);
    check(
      timing.answered > 0 && badStatuses + socketErrors + timeouts === 0,
      `wrk saw ${timing.answered} answers, ${badStatuses} error statuses, ${socketErrors} socket errors, ${timeouts} timeouts`,
    );
    return runOf(timing);
  }

  discard() {
    removeFolder(this.#folder);
  }
}
