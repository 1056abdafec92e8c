import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { Endpoint, freePort, HOST } from '../system/http.mjs';
import { CommandSocket } from './command-socket.mjs';
import { LiveSocket } from './live-socket.mjs';
import { PathSession } from './path-session.mjs';
import { loadSdk } from './sdk.mjs';

/** @import { Entry } from '../load/dataset.mjs' */

/** @typedef {{action: string, payload: object, partition?: string}} Command */

const TOKEN = randomUUID();
/** Its collections are the tables of the path protocol. */
const HOME_SCOPE = { namespace: 'app', partition: 'default' };
const CAPABILITY_LIFE_MS = 50 * 60_000;

/** @type {import('../system/tools.mjs').Tool} */
export const SKERRY = {
  name: 'Skerry',
  command: resolve(process.env.SKERRY_BIN ?? fileURLToPath(new URL('../../skerry', import.meta.url))),
  env: { SKERRY_ADMIN_TOKEN: TOKEN },
};

/**
 * @param {string} path
 * @param {object} fields
 */
function scopedRequest(path, fields) {
  const body = JSON.stringify({ ...HOME_SCOPE, ...fields });
  return { method: 'POST', path, headers: { 'Content-Type': 'application/json' }, body };
}

export class Skerry {
  name = SKERRY.name;
  longestWarmUpSeconds = Infinity;
  /** From starting the process to its first answer. */
  startMs = NaN;
  #folder;
  #child;
  #probeWrites = 0;

  /** @param {{folder?: string, env?: NodeJS.ProcessEnv, flags?: (string | number)[]}} [settings] */
  static async start({ folder = temporaryFolder('skerry'), env, flags = [] } = {}) {
    const port = await freePort();
    const began = performance.now();
    const skerry = new Skerry(folder, port, flags, env);
    await skerry.#child.untilReady(() => skerry.endpoint.send({ method: 'GET', path: '/health' }));
    skerry.startMs = performance.now() - began;
    return skerry;
  }

  /**
   * @param {string} folder
   * @param {number} port
   * @param {(string | number)[]} flags
   * @param {NodeJS.ProcessEnv} [env]
   */
  constructor(folder, port, flags, env) {
    this.endpoint = new Endpoint(port, { Authorization: `Bearer ${TOKEN}` });
    this.#folder = folder;
    this.#child = new Child(SKERRY, ['serve', '--data', folder, '--listen', `${HOST}:${port}`, ...flags], env);
  }

  /** @param {Entry} entry */
  putRequest({ key, value }) {
    return { method: 'PUT', path: `/v1/kv/${key}`, body: value };
  }

  /** @param {string} key */
  getRequest(key) {
    return { method: 'GET', path: `/v1/kv/${key}` };
  }

  /** @param {Entry[]} entries */
  batchRequest(entries) {
    const ops = entries.map(({ key, value }) => ({ op: 'put', key, value }));
    return { method: 'POST', path: '/v1/kv', body: JSON.stringify({ ops }) };
  }

  /** @param {string} key */
  read(key) {
    return this.endpoint.send(this.getRequest(key));
  }

  /** @param {Command} command */
  commandRequest(command) {
    return scopedRequest('/v1/command', command);
  }

  /** @param {Command} command */
  async resultOf(command) {
    return (await this.endpoint.json(this.commandRequest(command))).result;
  }

  /** The session's socket ends with the server. */
  logIn() {
    return PathSession.open(this.endpoint.port, TOKEN);
  }

  /** The socket ends with the server. */
  connect() {
    return CommandSocket.open(this.endpoint.port, TOKEN, HOME_SCOPE);
  }

  /** The caller closes it, or it keeps trying to reconnect. */
  async sdkClient() {
    const sdk = await loadSdk();
    return new sdk.Skerry({ url: this.endpoint.url, token: TOKEN, ...HOME_SCOPE });
  }

  /**
   * Mints a capability and opens a socket with it, which ends with the server.
   * @param {string} id
   * @param {string} resource
   * @param {'subscribe' | 'publish'} permission
   */
  async openLive(id, resource, permission) {
    const expiry = Date.now() + CAPABILITY_LIFE_MS;
    const claims = { id, resources: [resource], permissions: [permission], expires_at_ms: expiry };
    const { token } = await this.endpoint.json(scopedRequest('/v1/capabilities', claims));
    return LiveSocket.open(this.endpoint.port, token);
  }

  /** A write id ends in the number of operations so far, so reading the counter takes a write. */
  async countWrites() {
    const { write_id: writeId } = await this.endpoint.json(this.putRequest({ key: 'counter-probe', value: '' }));
    return Number(writeId.split('.')[1]) - ++this.#probeWrites;
  }

  processorSeconds() {
    return this.#child.processorSeconds();
  }

  residentMiB() {
    return this.#child.residentMiB();
  }

  peakResidentMiB() {
    return this.#child.peakResidentMiB();
  }

  /** Shuts down in good order and keeps the data. */
  stop() {
    return this.#child.stop('SIGTERM');
  }

  async discard() {
    await this.#child.stop();
    removeFolder(this.#folder);
  }
}
