import { checkFilter } from '../commands/filter.js';
import type { Reading, Runner, Step } from '../commands/runner.js';
import type { CallOptions, Sender } from '../commands/sender.js';
import { invalid } from '../errors.js';
import { Cache } from './cache.js';
import { CollectionCommands } from './collection.js';
import type { Fields } from './document-types.js';
import { Jobs } from './jobs.js';
import { KeyCommands } from './keys.js';
import { Routes } from './routes.js';
import { Schedules } from './schedules.js';

export type Steps = readonly Step<unknown>[] | [];

export type Results<S extends Steps> = { -readonly [I in keyof S]: S[I] extends Step<infer R> ? R : never };

/** The client's methods again, each giving a step in place of a promise. */
export class Transaction {
  readonly keys: KeyCommands<'step'>;
  readonly jobs: Jobs<'step'>;
  readonly routes: Routes<'step'>;
  readonly cache: Cache<'step'>;
  readonly schedules: Schedules<'step'>;
  readonly #runner: Runner<'step'>;

  /** @internal */
  constructor(runner: Runner<'step'>) {
    this.#runner = runner;
    this.keys = new KeyCommands(runner);
    this.jobs = new Jobs(runner);
    this.routes = new Routes(runner);
    this.cache = new Cache(runner);
    this.schedules = new Schedules(runner);
  }

  collection<T = Fields>(name: string): CollectionCommands<T, 'step'> {
    return new CollectionCommands(this.#runner, name);
  }

  call<Result = unknown>(action: string, payload: object = {}): Step<Result> {
    return this.#runner.run(action, payload);
  }
}

class StepMaker implements Runner<'step'> {
  readonly made: Step<unknown>[] = [];

  run<R, Raw>(action: string, payload: object, reading?: Reading<Raw, R>): Step<R> {
    checkFilter(payload);
    const step = { action, payload, read: reading?.read ?? ((result: R) => result) };
    this.made.push(step);
    return step;
  }
}

export async function transact<S extends Steps>(
  sender: Sender,
  plan: (transaction: Transaction) => S,
  options?: CallOptions,
): Promise<Results<S>> {
  const maker = new StepMaker();
  const steps: readonly Step<unknown>[] = plan(new Transaction(maker));
  const returned = new Set(Array.isArray(steps) ? steps : []);
  // A step that is left out would look as if it had been committed.
  if (!Array.isArray(steps) || !maker.made.every((step) => returned.has(step))) {
    throw invalid("a transaction's function must return an array of all the steps that it made, and not be async");
  }
  if (steps.length === 0) return [] as Results<S>;
  const commands = steps.map(({ action, payload }: Step<unknown>) => ({ action, payload }));
  const { results } = await sender.call<{ results: never[] }>('transaction', { commands }, options);
  return steps.map((step: Step<unknown>, index) => step.read(results[index] as never)) as Results<S>;
}
