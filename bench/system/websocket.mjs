import { once } from 'node:events';
import { HOST } from './http.mjs';
import { npmPackage } from './tools.mjs';

/** @import { Socket } from 'node:net' */
/** @import { WebSocket } from 'ws' */

export const WS = npmPackage('ws');

const TIMEOUT_MS = 60_000;

/** A WebSocket on loopback, without compression. It ends with its server. */
export class Connection {
  #socket;
  #tcp;
  /** @type {string[]} */
  #unread = [];
  #wakeReader = () => {};
  /** @type {(message: string) => void} */
  #listener = (message) => {
    this.#unread.push(message);
    this.#wakeReader();
  };

  /**
   * @param {number} port
   * @param {string} path
   */
  static async open(port, path) {
    const { WebSocket } = await import('ws');
    const settings = { perMessageDeflate: false, handshakeTimeout: TIMEOUT_MS };
    const socket = new WebSocket(`ws://${HOST}:${port}${path}`, settings);
    /** @type {Promise<Connection>} Made at once, as a greeting may come in the same read as the handshake. */
    const made = new Promise((resolve) =>
      socket.once('upgrade', (upgrade) => resolve(new Connection(socket, upgrade.socket, path))),
    );
    await once(socket, 'open');
    return made;
  }

  /**
   * @param {WebSocket} socket
   * @param {Socket} tcp
   * @param {string} path
   */
  constructor(socket, tcp, path) {
    this.#socket = socket;
    this.#tcp = tcp;
    socket.on('message', (message) => this.#listener(String(message)));
    /** @type {Promise<Error>} Tells why the connection ended. */
    this.ended = new Promise((resolve) => {
      socket.on('error', resolve);
      socket.on('close', (code, reason) => resolve(new Error(`${path} closed with ${code} ${reason}`)));
    });
    this.ended.then(() => this.#wakeReader());
  }

  /**
   * The messages of one tick leave in one write.
   * @param {string} message
   */
  send(message) {
    if (this.#tcp.writableCorked === 0) {
      this.#tcp.cork();
      process.nextTick(() => this.#tcp.uncork());
    }
    this.#socket.send(message);
  }

  /** The oldest unread message. Only one caller may wait at a time. */
  async next() {
    if (this.#unread.length === 0 && this.#open) await this.#news();
    const message = this.#unread.shift();
    if (message !== undefined) return message;
    throw this.#open ? new Error(`no message came in ${TIMEOUT_MS / 1000} s`) : await this.ended;
  }

  /**
   * Hands later messages to `listener` instead of keeping them for `next`.
   * @param {(message: string) => void} listener
   */
  listen(listener) {
    this.#listener = listener;
  }

  /**
   * Hands over the bytes as they arrive, frame headers included. Call it between two messages.
   * @param {(bytes: Buffer) => void} listener
   * @param {{decode: boolean}} settings Whether messages are still made of them.
   */
  tap(listener, { decode }) {
    if (!decode) this.#tcp.removeAllListeners('data');
    this.#tcp.on('data', listener);
  }

  close() {
    this.#socket.terminate();
  }

  get #open() {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  /** @returns {Promise<void>} */
  #news() {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, TIMEOUT_MS);
      this.#wakeReader = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}
