import { Cache } from './api/cache.js';
import { Collection } from './api/collection.js';
import type { Fields } from './api/document-types.js';
import { Jobs } from './api/jobs.js';
import { Keys } from './api/keys.js';
import { Routes } from './api/routes.js';
import { Schedules } from './api/schedules.js';
import { Table } from './api/table.js';
import { Tokens } from './api/tokens.js';
import { transact, type Results, type Steps, type Transaction } from './api/transaction.js';
import { Sender, type CallOptions, type Scope } from './commands/sender.js';
import { clientClosed } from './errors.js';
import { Endpoint, type ConnectOptions } from './wire/endpoint.js';
import { Http } from './wire/http.js';
import { Worker, type JobHandler, type WorkerOptions } from './worker/worker.js';

/** The scope defaults to `app`/`default`. */
export interface SkerryOptions extends ConnectOptions, Partial<Scope> {}

/** A client of one scope, with the admin token or a service token. It connects when it is first used. */
export class Skerry {
  readonly jobs: Jobs;
  readonly routes: Routes;
  readonly keys: Keys;
  readonly cache: Cache;
  readonly schedules: Schedules;
  readonly tokens: Tokens;
  readonly #endpoint: Endpoint;
  readonly #scope: Scope;
  readonly #sender: Sender;
  readonly #http: Http;
  readonly #workers = new Set<Pick<Worker, 'stop'>>();
  #closing: Promise<void> | undefined;

  constructor({ namespace = 'app', partition = 'default', ...options }: SkerryOptions) {
    this.#endpoint = new Endpoint(options);
    this.#scope = { namespace, partition };
    this.#sender = new Sender(this.#endpoint, this.#scope);
    this.#http = new Http(this.#endpoint);
    this.jobs = new Jobs(this.#sender);
    this.routes = new Routes(this.#sender);
    this.keys = new Keys(this.#sender, this.#http);
    this.cache = new Cache(this.#sender);
    this.schedules = new Schedules(this.#sender);
    this.tokens = new Tokens(this.#sender, this.#http, this.#scope);
  }

  /** `T` is the application's word for what the collection holds. Nothing checks it at run time. */
  collection<T = Fields>(name: string): Collection<T> {
    return new Collection(this.#sender, name);
  }

  table(name: string): Table {
    return new Table(this.#sender, name);
  }

  /** Commits all the steps that `plan` returns, or none, and gives their results in the same order. */
  transaction<S extends Steps>(plan: (transaction: Transaction) => S, options?: CallOptions): Promise<Results<S>> {
    return transact(this.#sender, plan, options);
  }

  /** Sends any command, with the same pipelining and retries as the typed methods. */
  call<Result = unknown>(action: string, payload: object = {}, options?: CallOptions): Promise<Result> {
    return this.#sender.call(action, payload, options);
  }

  /** Starts a worker, which runs until it is stopped or this client is closed. */
  work<Payload = unknown>(
    queue: string,
    handler: JobHandler<Payload>,
    options: WorkerOptions<Payload> = {},
  ): Worker<Payload> {
    if (this.#closing) throw clientClosed();
    const sender = new Sender(this.#endpoint, this.#scope);
    const worker: Worker<Payload> = new Worker(sender, queue, handler, options, () => this.#workers.delete(worker));
    this.#workers.add(worker);
    return worker;
  }

  /** Stops the workers, waits for the commands that are under way, and disconnects. */
  close(): Promise<void> {
    return (this.#closing ??= this.#windDown());
  }

  async #windDown(): Promise<void> {
    // Workers go first, since their handlers may still need this client.
    await Promise.all(Array.from(this.#workers, (worker) => worker.stop()));
    this.#http.close();
    await this.#sender.close();
  }
}
