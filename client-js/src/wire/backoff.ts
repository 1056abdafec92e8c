const FIRST_MS = 20;

/** Pauses that double up to a limit. They are jittered, so that clients do not all come back at once. */
export class Backoff {
  readonly #longestMs: number;
  #nextMs = FIRST_MS;

  constructor(longestMs: number) {
    this.#longestMs = longestMs;
  }

  nextMs(): number {
    const pauseMs = this.#nextMs;
    this.#nextMs = Math.min(pauseMs * 2, this.#longestMs);
    return pauseMs * (0.5 + Math.random() / 2);
  }

  reset(): void {
    this.#nextMs = FIRST_MS;
  }
}
