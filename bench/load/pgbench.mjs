import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { check } from '../errors.mjs';
import { PGBENCH } from '../stores/postgres.mjs';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { saveItems } from '../system/files.mjs';
import { auditWrites } from './checks.mjs';
import { measure, percentile } from './timing.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { Postgres } from '../stores/postgres.mjs' */
/** @import { Run } from './timing.mjs' */

/**
 * @typedef {object} Workload
 * @property {string} sql One statement. `:id` is a random row, and `:doc` a random one of `values`.
 * @property {number} rows
 * @property {object[]} [values] Few: pgbench reports on each, and only the end of its output is kept.
 * @property {boolean} writes
 */

const CLIENT_COUNTS = [4, 8, 16];
const THREADS = 2;
/** Logging every latency would take processor time from the server. */
const LOGGED_SHARE = 0.05;
const LOG_PREFIX = 'latencies';

/**
 * Tries each client count briefly, then times the fastest.
 * @param {Postgres} postgres
 * @param {Workload} workload
 * @param {Options} options
 */
export async function measureAtBest(postgres, workload, options) {
  const audit = await auditWrites(postgres);
  /** @type {(clients: number, seconds: number) => Promise<Run>} */
  const runWith = async (clients, seconds) => {
    const run = await runPgbench(postgres, workload, clients, seconds);
    if (workload.writes) await audit({ acknowledged: run.answered, inFlight: clients });
    return run;
  };

  const trial = { ...options, repeats: 1, seconds: Math.min(options.seconds, postgres.longestWarmUpSeconds) };
  const rates = [];
  for (const clients of CLIENT_COUNTS) {
    const { rate } = await measure(postgres, trial, (seconds) => runWith(clients, seconds));
    rates.push(rate);
    trial.warmUpSeconds = 0;
  }
  const clients = CLIENT_COUNTS[rates.indexOf(Math.max(...rates))];
  const measurement = await measure(postgres, { ...options, warmUpSeconds: 0 }, (seconds) => runWith(clients, seconds));
  return { ...measurement, label: `${postgres.name}, ${clients} clients` };
}

/**
 * @param {Postgres} postgres
 * @param {Workload} workload
 * @param {number} clients
 * @param {number} seconds
 * @returns {Promise<Run>}
 */
async function runPgbench(postgres, { sql, rows, values = [{}] }, clients, seconds) {
  const folder = temporaryFolder('pgbench');
  // pgbench computes only numbers, so each value is a variable with a script of its own.
  const scripts = values.flatMap((value, index) => {
    const lines = [`\\set id random(0, ${rows - 1})`, sql.replaceAll(':doc', `:doc${index}`)];
    const script = saveItems(folder, `${index}.sql`, lines, (line) => `${line}\n`);
    return ['-D', `doc${index}=${JSON.stringify(value)}`, '-f', script];
  });
  const load = ['-n', '-M', 'prepared', '-c', clients, '-j', THREADS, '-T', seconds];
  const log = ['--log', `--sampling-rate=${LOGGED_SHARE}`, `--log-prefix=${join(folder, LOG_PREFIX)}`];
  const pgbench = new Child(PGBENCH, ['-p', postgres.port, ...load, ...log, ...scripts]);
  const output = await pgbench.output((seconds + 60) * 1000);
  const answered = Number(output.match(/^number of transactions actually processed: (\d+)/m)?.[1]);
  const rate = Number(output.match(/^tps = ([\d.]+)/m)?.[1]);
  check(answered > 0 && rate > 0, `pgbench printed no summary\n${output}`);
  const p99Ms = percentile(loggedMicroseconds(folder), 99) / 1000;
  removeFolder(folder);
  return { answered, rate, p99Ms };
}

/** @param {string} folder */
function loggedMicroseconds(folder) {
  return readdirSync(folder)
    .filter((name) => name.startsWith(LOG_PREFIX))
    .flatMap((name) => readFileSync(join(folder, name), 'utf8').match(/(?<=^\d+ \d+ )\d+/gm) ?? [])
    .map(Number);
}
