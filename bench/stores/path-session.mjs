import { once } from 'node:events';
import { check } from '../errors.mjs';
import { HOST } from '../system/http.mjs';

/** @typedef {{operation: string, table?: string, key?: string, [field: string]: unknown}} Packet */

const TIMEOUT_MS = 60_000;

/** A client of the path protocol for loading and checking. It is too slow to time a server with. */
export class PathSession {
  id = '';
  #socket;
  #lastRequestId = 0;
  /** @type {Map<string, (answer: {data?: any, error: string | null}) => void>} */
  #waiting = new Map();

  /**
   * @param {number} port
   * @param {string} password
   */
  static async open(port, password) {
    const session = new PathSession(port, password);
    const socket = session.#socket;
    await Promise.race(['open', 'error'].map((event) => once(socket, event)));
    check(socket.readyState === WebSocket.OPEN, 'the server refused a WebSocket');
    session.id = (await session.send(session.login)).sessionId;
    return session;
  }

  /**
   * @param {number} port
   * @param {string} password
   */
  constructor(port, password) {
    this.port = port;
    this.login = { operation: 'login', login: 'admin', password };
    this.#socket = new WebSocket(`ws://${HOST}:${port}/`);
    this.#socket.onmessage = ({ data }) => {
      const answer = JSON.parse(data);
      this.#waiting.get(answer.id)?.(answer);
    };
    this.#socket.onclose = () => this.#waiting.forEach((settle) => settle({ error: 'the socket closed' }));
  }

  /** @returns {import('../load/packets.mjs').Dialect} */
  get dialect() {
    const successMark = '"type":"response"';
    const login = { id: 'login', ...this.login };
    return { port: this.port, path: '/', login, loginMark: successMark, envelope: { sessionId: this.id }, successMark };
  }

  /**
   * Returns the data of the answer, and throws if it is an error.
   * @param {Packet} packet
   */
  async send(packet) {
    const id = String(++this.#lastRequestId);
    let timer;
    const { data, error } = await new Promise((settle) => {
      this.#waiting.set(id, settle);
      timer = setTimeout(settle, TIMEOUT_MS, { error: `no answer in ${TIMEOUT_MS / 1000} s` });
      this.#socket.send(JSON.stringify({ id, sessionId: this.id, ...packet }));
    });
    clearTimeout(timer);
    this.#waiting.delete(id);
    check(error === null, `${packet.operation} ${packet.key ?? ''} failed: ${error}`);
    return data;
  }

  /**
   * The values of a table, of which there may be 10,000.
   * @param {string} table
   * @returns {Promise<any[]>}
   */
  async valuesIn(table) {
    const rows = await this.send({ operation: 'all', table });
    return rows.map((/** @type {{value: unknown}} */ { value }) => value);
  }
}
