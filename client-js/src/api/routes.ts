import { member, NOTHING, type Mode, type Outcome, type Runner } from '../commands/runner.js';
import { uniqueId } from '../wire/ids.js';
import type { JobOptions } from './job-types.js';

export interface Binding {
  id: string;
  /** `*` stands for one segment, and a final `#` for any number. */
  topic: string;
  queue: string;
  delivery?: { url: string } | null;
}

/** Durable publishing: a message becomes a job in each queue that is bound to its topic. */
export class Routes<M extends Mode = 'now'> {
  readonly #runner: Runner<M>;

  constructor(runner: Runner<M>) {
    this.#runner = runner;
  }

  bind(binding: Binding): Outcome<M, Binding> {
    return this.#runner.run('route.bind', binding);
  }

  unbind(id: string): Outcome<M, void> {
    return this.#runner.run('route.unbind', { id }, NOTHING);
  }

  list(): Outcome<M, Binding[]> {
    return this.#runner.run('route.list', {}, member<'bindings', Binding[]>('bindings'));
  }

  publish(
    topic: string,
    payload: unknown,
    options?: Omit<JobOptions, 'lease_ms' | 'delivery'>,
  ): Outcome<M, { id: string; jobs: string[] }> {
    return this.#runner.run('message.publish', { topic, payload, ...options, id: options?.id ?? uniqueId() });
  }
}
