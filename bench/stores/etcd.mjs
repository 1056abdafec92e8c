import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { Endpoint, freePort, HOST } from '../system/http.mjs';
import { PEER_WARM_UP_SECONDS } from './store.mjs';

/** @import { Entry } from '../load/dataset.mjs' */

/** @type {import('../system/tools.mjs').Tool} */
const ETCD = {
  name: 'etcd',
  command: 'etcd',
  debianPackage: 'etcd-server',
  // Release 3.4 refuses to start on ARM without this.
  env: process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {},
};

/** One etcd member, reached through its JSON gateway. */
export class Etcd {
  static tools = [ETCD];
  name = ETCD.name;
  longestWarmUpSeconds = PEER_WARM_UP_SECONDS;
  #folder = temporaryFolder('etcd');
  #child;

  static async start() {
    const [clientPort, memberPort] = await Promise.all([freePort(), freePort()]);
    const etcd = new Etcd(clientPort, memberPort);
    await etcd.#child.untilReady(() => etcd.countWrites());
    return etcd;
  }

  /**
   * @param {number} clientPort
   * @param {number} memberPort
   */
  constructor(clientPort, memberPort) {
    this.endpoint = new Endpoint(clientPort);
    const memberUrl = `http://${HOST}:${memberPort}`;
    this.#child = new Child(ETCD, [
      '--name=bench',
      `--data-dir=${this.#folder}`,
      `--listen-client-urls=${this.endpoint.url}`,
      `--advertise-client-urls=${this.endpoint.url}`,
      `--listen-peer-urls=${memberUrl}`,
      `--initial-advertise-peer-urls=${memberUrl}`,
      `--initial-cluster=bench=${memberUrl}`,
    ]);
  }

  /** @param {Entry} entry */
  putRequest({ key, value }) {
    return { method: 'POST', path: '/v3/kv/put', body: JSON.stringify({ key: btoa(key), value: btoa(value) }) };
  }

  /** @param {string} key */
  async read(key) {
    return atob((await this.#range(key)).kvs?.[0].value ?? '');
  }

  async countWrites() {
    return Number((await this.#range('any')).header.revision);
  }

  peakResidentMiB() {
    return this.#child.peakResidentMiB();
  }

  async discard() {
    await this.#child.stop();
    removeFolder(this.#folder);
  }

  /** @param {string} key */
  #range(key) {
    return this.endpoint.json({ method: 'POST', path: '/v3/kv/range', body: JSON.stringify({ key: btoa(key) }) });
  }
}
