import { check } from '../errors.mjs';
import { Connection } from '../system/websocket.mjs';

/** @import { Dialect } from '../load/packets.mjs' */
/** @import { Command } from './skerry.mjs' */

/** @typedef {{namespace: string, partition: string}} Scope */

const PATH = '/v1/commands';
const TIMEOUT_MS = 60_000;

/** A pipelining client of /v1/commands. */
export class CommandSocket {
  #connection;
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
    const connection = await Connection.open(port, PATH);
    const login = { type: 'auth', token };
    const dialect = {
      port,
      path: PATH,
      login,
      loginMark: '"authenticated"',
      envelope: scope,
      successMark: '"result":',
    };
    connection.send(JSON.stringify(login));
    const greeting = await connection.next();
    check(greeting.includes(dialect.loginMark), `${PATH} answered the token with ${greeting}`);
    return new CommandSocket(connection, scope, dialect);
  }

  /**
   * @param {Connection} connection
   * @param {Scope} scope
   * @param {Dialect} dialect
   */
  constructor(connection, scope, dialect) {
    this.dialect = dialect;
    this.#connection = connection;
    this.#scope = scope;
    connection.listen((frame) => this.#settle(frame));
    connection.ended.then((reason) => this.#end(reason));
    this.#watchForOverdueAnswers();
  }

  /**
   * Returns the result, and throws if the answer is an error.
   * @param {Command} command
   * @returns {Promise<any>}
   */
  send({ action, payload, partition = this.#scope.partition }) {
    if (this.#ending) return Promise.reject(this.#ending);
    const id = ++this.#lastId;
    const { namespace } = this.#scope;
    this.#connection.send(JSON.stringify({ id: String(id), namespace, partition, action, payload }));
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
    this.#connection.ended.then(() => clearInterval(timer));
  }

  /** @param {Error} reason */
  #end(reason) {
    const ending = (this.#ending ??= reason);
    this.#waiting.forEach(({ reject }) => reject(ending));
    this.#waiting.clear();
    this.#connection.close();
  }
}
