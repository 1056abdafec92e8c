import { check } from '../errors.mjs';
import { Connection } from '../system/websocket.mjs';

/** A client of /v1/ws that reads its frames in order. */
export class LiveSocket {
  /**
   * @param {number} port
   * @param {string} capability
   */
  static async open(port, capability) {
    const socket = new LiveSocket(await Connection.open(port, '/v1/ws'));
    await socket.ask({ type: 'auth', token: capability }, 'authenticated');
    return socket;
  }

  /** @param {Connection} connection */
  constructor(connection) {
    this.connection = connection;
  }

  /**
   * @param {object} message
   * @param {string} answerType
   */
  ask(message, answerType) {
    this.connection.send(JSON.stringify(message));
    return this.expect(answerType);
  }

  /**
   * Returns the next frame, and throws if it has another type.
   * @param {string} type
   */
  async expect(type) {
    const text = await this.connection.next();
    const frame = JSON.parse(text);
    check(frame.type === type, `a socket expected ${type}, but got ${text.slice(0, 200)}`);
    return frame;
  }
}
