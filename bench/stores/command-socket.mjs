import { once } from 'node:events';
import { check } from '../errors.mjs';
import { HOST } from '../system/http.mjs';
import { npmPackage } from '../system/tools.mjs';

/** @import { Socket } from 'node:net' */
/** @import { WebSocket } from 'ws' */
/** @import { Dialect } from '../load/packets.mjs' */
/** @import { Command } from './skerry.mjs' */

/** @typedef {{namespace: string, partition: string}} Scope */

export const WS = npmPackage('ws');

const PATH = '/v1/commands';
const TIMEOUT_MS = 60_000;

/** A pipelining client of /v1/commands. The commands of one tick leave in one write. */
export class CommandSocket {
  #socket;
  #tcp;
  #scope;
  #lastId = 0;
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} Oldest first. */
  #waiting = new Map();
  /** @type {Error | undefined} */
  #ending;

  /**
   * @param {number} port
   * @param {string} token
   * @param {Scope} scope
   */
  static async open(port, token, scope) {
    const { WebSocket } = await import('ws');
    const socket = new WebSocket(`ws://${HOST}:${port}${PATH}`, { perMessageDeflate: false });
    const [[upgrade]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'open')]);
    const login = { type: 'auth', token };
    const dialect = {
      port,
      path: PATH,
      login,
      loginMark: '"authenticated"',
      envelope: scope,
      successMark: '"result":',
    };
    socket.send(JSON.stringify(login));
    const greeting = String((await once(socket, 'message', { signal: AbortSignal.timeout(TIMEOUT_MS) }))[0]);
    check(greeting.includes(dialect.loginMark), `${PATH} answered the token with ${greeting}`);
    return new CommandSocket(socket, upgrade.socket, scope, dialect);
  }

  /**
   * @param {WebSocket} socket
   * @param {Socket} tcp
   * @param {Scope} scope
   * @param {Dialect} dialect
   */
  constructor(socket, tcp, scope, dialect) {
    this.dialect = dialect;
    this.#socket = socket;
    this.#tcp = tcp;
    this.#scope = scope;
    socket.on('message', (frame) => this.#settle(String(frame)));
    socket.on('error', (error) => this.#end(error));
    socket.on('close', (code, reason) => this.#end(new Error(`${PATH} closed with ${code} ${reason}`)));
    this.#watchForOverdueAnswers();
  }

  /**
   * Returns the result, and throws if the answer is an error.
   * @param {Command} command
   * @returns {Promise<any>}
   */
  send({ action, payload, partition = this.#scope.partition }) {
    if (this.#ending) return Promise.reject(this.#ending);
    if (this.#tcp.writableCorked === 0) {
      this.#tcp.cork();
      process.nextTick(() => this.#tcp.uncork());
    }
    const id = ++this.#lastId;
    this.#socket.send(JSON.stringify({ id: String(id), namespace: this.#scope.namespace, partition, action, payload }));
    return new Promise((resolve, reject) => this.#waiting.set(id, { resolve, reject }));
  }

  /** Commands that have no answer yet fail. */
  close() {
    this.#end(new Error('the command socket was closed'));
  }

  /** @param {string} frame */
  #settle(frame) {
    const { id, result, error } = JSON.parse(frame);
    const caller = this.#waiting.get(Number(id));
    this.#waiting.delete(Number(id));
    if (!caller) this.#end(new Error(`an answer has the id of no command: ${frame.slice(0, 200)}`));
    else if (error) caller.reject(new Error(`a command failed with ${error.code}: ${error.message}`));
    else caller.resolve(result);
  }

  /** One timer serves the whole socket, since one for each command would slow the client. */
  #watchForOverdueAnswers() {
    let lastIdAtLastLook = 0;
    const timer = setInterval(() => {
      const [oldestId] = this.#waiting.keys();
      if (oldestId <= lastIdAtLastLook) this.#end(new Error(`a command had no answer in ${TIMEOUT_MS / 1000} s`));
      lastIdAtLastLook = this.#lastId;
    }, TIMEOUT_MS);
    this.#socket.once('close', () => clearInterval(timer));
  }

  /** @param {Error} reason */
  #end(reason) {
    const ending = (this.#ending ??= reason);
    this.#waiting.forEach(({ reject }) => reject(ending));
    this.#waiting.clear();
    this.#socket.terminate();
  }
}
