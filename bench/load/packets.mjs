import { join } from 'node:path';
import { check } from '../errors.mjs';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { saveItems } from '../system/files.mjs';
import { compile } from '../system/gcc.mjs';
import { runOf, summaryIn } from './timing.mjs';
import { CONNECTIONS } from './wrk.mjs';

/** @import { Packet, PathSession } from '../stores/path-session.mjs' */
/** @import { Run } from './timing.mjs' */

/** Requests of the path protocol, built ahead of time and sent by the program in packets.c. */
export class PacketReplay {
  #folder = temporaryFolder('packets');
  #program = { name: 'the WebSocket load generator', command: join(this.#folder, 'packets') };
  #port;
  #file;

  /**
   * @param {PathSession} session
   * @param {Packet[]} packets
   */
  static async build(session, packets) {
    const replay = new PacketReplay(session, packets);
    await compile(new URL('packets.c', import.meta.url), replay.#program.command);
    return replay;
  }

  /**
   * @param {PathSession} session
   * @param {Packet[]} packets
   */
  constructor({ port, login, id: sessionId }, packets) {
    this.#port = port;
    const textOf = (/** @type {Packet} */ packet) => `${JSON.stringify({ sessionId, ...packet })}\0`;
    this.#file = saveItems(this.#folder, 'requests', [login, ...packets], textOf);
  }

  /**
   * Sends the packets from the first on, in a cycle, and leaves none in flight. Throws if any of them fails.
   * @param {number} seconds
   * @returns {Promise<Run>}
   */
  async run(seconds, { connections = CONNECTIONS, depth = 1 } = {}) {
    const client = new Child(this.#program, [this.#port, this.#file, seconds, connections, depth]);
    const output = await client.output((seconds + 60) * 1000);
    const { errors, ...timing } = summaryIn(output);
    check(errors === 0, `${errors} of ${timing.answered} answers were errors\n${output}`);
    return runOf(timing);
  }

  discard() {
    removeFolder(this.#folder);
  }
}
