import { invalid } from '../errors.js';

const DAY_MS = 86_400_000;

export interface MintedToken {
  token: string;
  expires_at_ms: number;
}

/** A function is called whenever a token is needed, so it can replace one that has expired. */
export type TokenSource = string | (() => string | MintedToken | Promise<string | MintedToken>);

export interface ConnectOptions {
  /** Such as `http://127.0.0.1:7432`. It may have a path, for a server behind a proxy. */
  url: string;
  token: TokenSource;
  /** How long a call may take, with all its retries. The default is 30 s. */
  timeoutMs?: number;
}

/** Where the server is, and how to be let in. */
export class Endpoint {
  readonly timeoutMs: number;
  readonly #base: string;
  readonly #token: TokenSource;

  constructor({ url, token, timeoutMs = 30_000 }: ConnectOptions) {
    if (!/^https?:\/\//.test(url)) throw invalid('url must start with http:// or https://');
    if (!token) throw invalid('a token is required');
    if (!(timeoutMs > 0 && timeoutMs <= DAY_MS))
      throw invalid(`timeoutMs must be from 1 ms to a day, but was ${timeoutMs}`);
    this.timeoutMs = timeoutMs;
    this.#base = new URL(url).href.replace(/\/$/, '');
    this.#token = token;
  }

  httpUrl(path: string): string {
    return this.#base + path;
  }

  socketUrl(path: string): string {
    return this.httpUrl(path).replace('http', 'ws');
  }

  async credential(): Promise<{ token: string; expires_at_ms?: number }> {
    const given = typeof this.#token === 'function' ? await this.#token() : this.#token;
    const { token, expires_at_ms } = typeof given === 'string' ? { token: given, expires_at_ms: undefined } : given;
    // A token read from a file ends in a newline. One with a break inside would be quoted in the error of `fetch`.
    if (/\p{Cc}/u.test(token.trim())) throw invalid('a token cannot hold a control character');
    return { token: token.trim(), expires_at_ms };
  }
}
