import { SkerryError } from '../errors.js';

/** A promise of something from the server, which fails if that takes too long. */
export class Expectation<T> {
  readonly promise: Promise<T>;
  readonly #timer: ReturnType<typeof setTimeout>;
  #resolve!: (value: T) => void;
  #reject!: (error: unknown) => void;

  constructor(what: string, timeoutMs: number, details?: { outcomeUnknown: boolean }) {
    this.promise = new Promise((resolve, reject) => {
      this.#resolve = resolve;
      this.#reject = reject;
    });
    const late = () => this.reject(new SkerryError('unavailable', `no ${what} came within ${timeoutMs} ms`, details));
    this.#timer = setTimeout(late, timeoutMs);
  }

  resolve(value: T): void {
    clearTimeout(this.#timer);
    this.#resolve(value);
  }

  reject(error: unknown): void {
    clearTimeout(this.#timer);
    this.#reject(error);
  }
}
