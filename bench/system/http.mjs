import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';

/** @typedef {{method: string, path: string, headers?: Record<string, string>, body?: string}} Request */

export const HOST = '127.0.0.1';
const TIMEOUT_MS = 60_000;

export async function freePort() {
  const listener = net.createServer().listen(0, HOST);
  await once(listener, 'listening');
  const { port } = /** @type {net.AddressInfo} */ (listener.address());
  await once(listener.close(), 'close');
  return port;
}

export class StatusError extends Error {
  /**
   * @param {Request} request
   * @param {number | undefined} status
   * @param {string} body
   */
  constructor({ method, path }, status, body) {
    super(`${method} ${path} was answered with ${status} ${body.slice(0, 200)}`);
    this.status = status;
  }
}

/** One HTTP server on loopback. Bodies are Latin-1 strings, so a character is a byte. */
export class Endpoint {
  #headers;
  #agent = new http.Agent({ keepAlive: true });

  /**
   * @param {number} port
   * @param {Record<string, string>} [headers] Sent with every request.
   */
  constructor(port, headers = {}) {
    this.port = port;
    this.url = `http://${HOST}:${port}`;
    this.#headers = { Host: `${HOST}:${port}`, ...headers };
  }

  /**
   * The request as it goes over the wire.
   * @param {Request} request
   */
  encode(request) {
    const lines = Object.entries(this.#headersOf(request)).map(([name, value]) => `${name}: ${value}\r\n`);
    return `${request.method} ${request.path} HTTP/1.1\r\n${lines.join('')}\r\n${request.body ?? ''}`;
  }

  /**
   * Returns the body of a 200, and throws a StatusError for any other answer.
   * @param {Request} request
   */
  async send(request) {
    const { method, path, body } = request;
    const target = { host: HOST, port: this.port, agent: this.#agent, timeout: TIMEOUT_MS };
    /** @type {http.IncomingMessage} */
    const response = await new Promise((resolve, reject) => {
      const call = http.request({ ...target, method, path, headers: this.#headersOf(request) }, resolve);
      call.on('timeout', () => call.destroy(new Error(`${method} ${path} had no answer in ${TIMEOUT_MS / 1000} s`)));
      call.on('error', reject).end(body ?? '', 'latin1');
    });
    const answer = Buffer.concat(await response.toArray()).toString('latin1');
    if (response.statusCode !== 200) throw new StatusError(request, response.statusCode, answer);
    return answer;
  }

  /** @param {Request} request */
  async json(request) {
    return JSON.parse(await this.send(request));
  }

  /** Call before a long pause: a server may close an idle connection just as it is used again. */
  disconnect() {
    this.#agent.destroy();
  }

  /** @param {Request} request */
  #headersOf({ headers, body }) {
    return { ...this.#headers, ...headers, ...(body !== undefined && { 'Content-Length': body.length }) };
  }
}
