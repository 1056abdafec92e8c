import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { check } from '../errors.mjs';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { freePort, HOST } from '../system/http.mjs';
import { Connection } from '../system/websocket.mjs';
import { PEER_WARM_UP_SECONDS } from './store.mjs';

/** @import { Channel } from '../load/fan-out.mjs' */

/** @type {import('../system/tools.mjs').Tool} */
const NATS = { name: 'NATS', command: 'nats-server', debianPackage: 'nats-server' };

const LINE_END = '\r\n';

/** One NATS server, reached through its WebSocket listener. */
export class Nats {
  static tools = [NATS];
  name = NATS.name;
  longestWarmUpSeconds = PEER_WARM_UP_SECONDS;
  #folder = temporaryFolder('nats');
  #port;
  #child;

  static async start() {
    const [port, plainPort] = await Promise.all([freePort(), freePort()]);
    const nats = new Nats(port, plainPort);
    await nats.#child.untilReady(async () => (await Connection.open(port, '/')).close());
    return nats;
  }

  /**
   * @param {number} port
   * @param {number} plainPort Unused, but the listener would otherwise take every interface.
   */
  constructor(port, plainPort) {
    const settings = {
      listen: `${HOST}:${plainPort}`,
      ping_interval: '1h',
      websocket: { listen: `${HOST}:${port}`, no_tls: true },
    };
    const settingsFile = join(this.#folder, 'nats.conf');
    writeFileSync(settingsFile, JSON.stringify(settings, null, 2));
    this.#port = port;
    this.#child = new Child(NATS, ['-c', settingsFile]);
  }

  /**
   * @param {string} subject
   * @returns {Channel}
   */
  channel(subject) {
    return {
      openPublisher: () => this.#connect(),
      openSubscriber: () => this.#connect(`SUB ${subject} 1`),
      encode: (payload) => linesOf(`PUB ${subject} ${payload.length}`, payload),
      newDecoder,
    };
  }

  peakResidentMiB() {
    return this.#child.peakResidentMiB();
  }

  async discard() {
    await this.#child.stop();
    removeFolder(this.#folder);
  }

  /** @param {string[]} commands */
  async #connect(...commands) {
    const connection = await Connection.open(this.#port, '/');
    await expect(connection, 'INFO');
    connection.send(linesOf('CONNECT {"verbose":false}', ...commands, 'PING'));
    await expect(connection, 'PONG');
    // Whatever the interval, the first ping comes after about 2 s. It must not be counted as part of a delivery.
    await expect(connection, 'PING');
    connection.send(linesOf('PONG'));
    return connection;
  }
}

/** @param {string[]} lines */
const linesOf = (...lines) => lines.join(LINE_END) + LINE_END;

/**
 * @param {Connection} connection
 * @param {string} verb
 */
async function expect(connection, verb) {
  const message = await connection.next();
  check(message.startsWith(verb), `NATS was to send ${verb}, but sent ${message.slice(0, 200)}`);
}

/**
 * A WebSocket message may hold many deliveries, and end within one.
 * @type {Channel['newDecoder']}
 */
function newDecoder() {
  let unfinished = '';
  return (message) => {
    const lines = (unfinished + message).split(LINE_END);
    unfinished = lines.pop() ?? '';
    return lines.filter((line) => !line.startsWith('MSG '));
  };
}
