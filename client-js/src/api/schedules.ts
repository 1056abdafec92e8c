import { member, type Mode, type Outcome, type Runner } from '../commands/runner.js';
import type { JobOptions } from './job-types.js';

export interface ScheduleDefinition {
  id: string;
  cron: string;
  job: { queue: string; payload?: unknown } & Omit<JobOptions, 'id' | 'available_at_ms' | 'expires_at_ms'>;
  timezone?: string;
  missed?: 'once' | 'skip' | 'replay';
  max_catch_up?: number;
  allow_overlap?: boolean;
  dst_repeat?: 'first' | 'second';
}

export interface Schedule extends Required<ScheduleDefinition> {
  paused: boolean;
  next_at_ms: number;
  last_job_id: string | null;
}

export class Schedules<M extends Mode = 'now'> {
  readonly #runner: Runner<M>;

  constructor(runner: Runner<M>) {
    this.#runner = runner;
  }

  put(definition: ScheduleDefinition): Outcome<M, Schedule> {
    return this.#runner.run('schedule.put', definition);
  }

  get(id: string): Outcome<M, Schedule | null> {
    return this.#runner.run<Schedule | null>('schedule.get', { id }, { missing: null });
  }

  list(): Outcome<M, Schedule[]> {
    return this.#runner.run('schedule.list', {}, member<'schedules', Schedule[]>('schedules'));
  }

  pause(id: string): Outcome<M, Schedule> {
    return this.#runner.run('schedule.pause', { id });
  }

  resume(id: string): Outcome<M, Schedule> {
    return this.#runner.run('schedule.resume', { id });
  }

  /** Gives whether there was such a schedule. */
  delete(id: string): Outcome<M, boolean> {
    return this.#runner.run<boolean>('schedule.delete', { id }, { read: () => true, missing: false });
  }
}
