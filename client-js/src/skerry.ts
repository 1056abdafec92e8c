import { Jobs } from './api/jobs.js';
import { Routes } from './api/routes.js';
import { Sender, type CallOptions, type Scope } from './commands/sender.js';
import { clientClosed } from './errors.js';
import { Endpoint, type ConnectOptions } from './wire/endpoint.js';
import { Worker, type JobHandler, type WorkerOptions } from './worker/worker.js';

/** The scope defaults to `app`/`default`. */
export interface SkerryOptions extends ConnectOptions, Partial<Scope> {}

/** A client of one scope, with the admin token or a service token. It connects when it is first used. */
export class Skerry {
  readonly jobs: Jobs;
  readonly routes: Routes;
  readonly #endpoint: Endpoint;
  readonly #scope: Scope;
  readonly #sender: Sender;
  readonly #workers = new Set<Pick<Worker, 'stop'>>();
  #closing: Promise<void> | undefined;

  constructor({ namespace = 'app', partition = 'default', ...options }: SkerryOptions) {
    this.#endpoint = new Endpoint(options);
    this.#scope = { namespace, partition };
    this.#sender = new Sender(this.#endpoint, this.#scope);
    this.jobs = new Jobs(this.#sender);
    this.routes = new Routes(this.#sender);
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
    await this.#sender.close();
  }
}
