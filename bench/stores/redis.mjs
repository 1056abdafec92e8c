import { check } from '../errors.mjs';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { freePort, HOST } from '../system/http.mjs';
import { PEER_WARM_UP_SECONDS } from './store.mjs';

/** @import { Tool } from '../system/tools.mjs' */

/** @type {Tool} */
const SERVER = { name: 'Redis', command: 'redis-server', debianPackage: 'redis-server' };
/** @type {Tool} */
const CLIENT = { name: 'redis-cli', command: 'redis-cli', debianPackage: 'redis-tools' };

const DURABLE = ['--appendonly', 'yes', '--appendfsync', 'always', '--save', ''];

export class Redis {
  static tools = [SERVER, CLIENT];
  name = SERVER.name;
  longestWarmUpSeconds = PEER_WARM_UP_SECONDS;
  #folder = temporaryFolder('redis');
  #child;

  static async start() {
    const redis = new Redis(await freePort());
    await redis.#child.untilReady(async () => check((await redis.command('PING')) === 'PONG', 'no answer to PING'));
    return redis;
  }

  /** @param {number} port */
  constructor(port) {
    this.port = port;
    this.#child = new Child(SERVER, ['--bind', HOST, '--port', port, '--dir', this.#folder, ...DURABLE]);
  }

  /** @param {string[]} words */
  async command(...words) {
    return (await new Child(CLIENT, ['-h', HOST, '-p', this.port, ...words]).output()).trim();
  }

  async countWrites() {
    const statistics = await this.command('INFO', 'commandstats');
    return [...statistics.matchAll(/^cmdstat_(?:set|incr):calls=(\d+)/gm)].reduce(
      (sum, [, calls]) => sum + Number(calls),
      0,
    );
  }

  peakResidentMiB() {
    return this.#child.peakResidentMiB();
  }

  async discard() {
    // Unlike SIGKILL, this also ends the process that Redis forks to rewrite its log.
    await this.#child.stop('SIGTERM');
    removeFolder(this.#folder);
  }
}
