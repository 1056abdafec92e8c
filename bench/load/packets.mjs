import { join } from 'node:path';
import { check } from '../errors.mjs';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { saveItems } from '../system/files.mjs';
import { compile } from '../system/gcc.mjs';
import { runOf, summaryIn } from './timing.mjs';
import { CONNECTIONS } from './wrk.mjs';

/** @import { Run } from './timing.mjs' */

/**
 * What the load generator needs to speak on sockets of its own as a client does on its one.
 * @typedef {object} Dialect
 * @property {number} port
 * @property {string} path
 * @property {object} login The first frame.
 * @property {string} loginMark Text found only in the answer to a successful login.
 * @property {object} envelope Fields that every request carries.
 * @property {string} successMark Text found only in the answer to a successful request.
 */

/** WebSocket requests, built ahead of time and sent by the program in packets.c. */
export class PacketReplay {
  #folder = temporaryFolder('packets');
  #program = { name: 'the WebSocket load generator', command: join(this.#folder, 'packets') };
  #target;

  /**
   * @param {{dialect: Dialect}} client
   * @param {object[]} packets
   */
  static async build({ dialect }, packets) {
    const replay = new PacketReplay(dialect, packets);
    await compile(new URL('packets.c', import.meta.url), replay.#program.command);
    return replay;
  }

  /**
   * @param {Dialect} dialect
   * @param {object[]} packets
   */
  constructor({ port, path, login, loginMark, envelope, successMark }, packets) {
    const textOf = (/** @type {object} */ packet) =>
      `${JSON.stringify(packet === login ? login : { ...envelope, ...packet })}\0`;
    const file = saveItems(this.#folder, 'requests', [login, ...packets], textOf);
    this.#target = [port, path, loginMark, successMark, file];
  }

  /**
   * Sends the packets from the first on, in a cycle, and leaves none in flight. Throws if any of them fails.
   * @param {number} seconds
   * @returns {Promise<Run>}
   */
  async run(seconds, { connections = CONNECTIONS, depth = 1 } = {}) {
    const client = new Child(this.#program, [...this.#target, seconds, connections, depth]);
    const output = await client.output((seconds + 60) * 1000);
    const { errors, ...timing } = summaryIn(output);
    check(errors === 0, `${errors} of ${timing.answered} answers were errors\n${output}`);
    return runOf(timing);
  }

  discard() {
    removeFolder(this.#folder);
  }
}
