import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { Endpoint, freePort, HOST } from '../system/http.mjs';
import { printedBy } from '../system/tools.mjs';
import { Redis } from './redis.mjs';
import { PEER_WARM_UP_SECONDS } from './store.mjs';

/** @import { Entry } from '../load/dataset.mjs' */

/** @type {import('../system/tools.mjs').Tool} */
const WEBDIS = {
  name: 'Webdis',
  command: 'webdis',
  debianPackage: 'webdis',
  readVersion: () => printedBy('dpkg-query', '--show', 'webdis'),
};

/** Webdis, an HTTP front for Redis, with a Redis of its own. */
export class Webdis {
  static tools = [WEBDIS, ...Redis.tools];
  name = 'Webdis + Redis';
  longestWarmUpSeconds = PEER_WARM_UP_SECONDS;
  #folder = temporaryFolder('webdis');
  #redis;
  #child;

  static async start() {
    const webdis = new Webdis(await Redis.start(), await freePort());
    await webdis.#child.untilReady(() => webdis.endpoint.send({ method: 'GET', path: '/PING' }));
    return webdis;
  }

  /**
   * @param {Redis} redis
   * @param {number} port
   */
  constructor(redis, port) {
    const settings = {
      redis_host: HOST,
      redis_port: redis.port,
      http_host: HOST,
      http_port: port,
      threads: 2,
      daemonize: false,
      verbosity: 0,
      logfile: join(this.#folder, 'webdis.log'),
    };
    const settingsFile = join(this.#folder, 'webdis.json');
    writeFileSync(settingsFile, JSON.stringify(settings));
    this.endpoint = new Endpoint(port);
    this.#redis = redis;
    this.#child = new Child(WEBDIS, [settingsFile]);
  }

  /** @param {Entry} entry */
  putRequest({ key, value }) {
    return { method: 'PUT', path: `/SET/${key}`, body: value };
  }

  /**
   * The suffix asks for the bare value, as Skerry sends it, and spares Webdis the JSON encoding.
   * @param {string} key
   */
  getRequest(key) {
    return { method: 'GET', path: `/GET/${key}.txt` };
  }

  /** @param {Entry[]} entries */
  batchRequest(entries) {
    return { method: 'POST', path: '/', body: `MSET/${entries.map(({ key, value }) => `${key}/${value}`).join('/')}` };
  }

  /** @param {string} key */
  read(key) {
    return this.endpoint.send(this.getRequest(key));
  }

  countWrites() {
    return this.#redis.countWrites();
  }

  peakResidentMiB() {
    return this.#child.peakResidentMiB() + this.#redis.peakResidentMiB();
  }

  async discard() {
    await this.#child.stop();
    await this.#redis.discard();
    removeFolder(this.#folder);
  }
}
