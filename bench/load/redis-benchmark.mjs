import { check } from '../errors.mjs';
import { Child } from '../system/child.mjs';
import { HOST } from '../system/http.mjs';
import { auditWrites, checkEqual } from './checks.mjs';
import { KEY_DIGITS, KEY_PREFIX } from './dataset.mjs';
import { measure } from './timing.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { Redis } from '../stores/redis.mjs' */
/** @import { Dataset } from './dataset.mjs' */

/** @type {import('../system/tools.mjs').Tool} */
export const REDIS_BENCHMARK = { name: 'redis-benchmark', command: 'redis-benchmark', debianPackage: 'redis-tools' };

export const PIPELINED = { connections: 16, depth: 32 };

const RANDOM_NUMBER = '__rand_int__';
const RANDOM_KEY = KEY_PREFIX + RANDOM_NUMBER;
const CHECKED_KEYS = 20;
const SUM_OF_ALL_KEYS = `local sum = 0
  for _, key in ipairs(redis.call('KEYS', '*')) do sum = sum + redis.call('GET', key) end
  return sum`;

/**
 * Times pipelined SETs over the dataset's keys. redis-benchmark can vary a value only by writing a
 * number into it. That costs Redis the same as wholly different values, as it stores each on its own.
 * @param {Redis} redis
 * @param {Dataset} dataset
 * @param {Options} options
 */
export async function measurePipelinedSets(redis, dataset, options) {
  const valueEnd = dataset.valueFor(0).slice(KEY_DIGITS);
  const measurement = await measurePipelined(redis, ['SET', RANDOM_KEY, RANDOM_NUMBER + valueEnd], dataset, options);
  for (let checked = 0; checked < CHECKED_KEYS; checked++) {
    const key = await redis.command('RANDOMKEY');
    check((await redis.command('GET', key)).slice(KEY_DIGITS) === valueEnd, `Redis has the wrong value for ${key}`);
  }
  return measurement;
}

/**
 * Times pipelined INCRs over the dataset's keys.
 * @param {Redis} redis
 * @param {Dataset} dataset
 * @param {Options} options
 */
export async function measurePipelinedIncrements(redis, dataset, options) {
  const measurement = await measurePipelined(redis, ['INCR', RANDOM_KEY], dataset, options);
  checkEqual(Number(await redis.command('EVAL', SUM_OF_ALL_KEYS, '0')), await redis.countWrites(), 'the sum in Redis');
  return measurement;
}

/**
 * @param {Redis} redis
 * @param {string[]} command
 * @param {Dataset} dataset
 * @param {Options} options
 */
async function measurePipelined(redis, command, dataset, options) {
  const audit = await auditWrites(redis);

  /** @param {number} count */
  const send = async (count) => {
    const load = ['-c', PIPELINED.connections, '-P', PIPELINED.depth, '-r', dataset.size, '-n', count];
    const client = new Child(REDIS_BENCHMARK, ['-h', HOST, '-p', redis.port, '--csv', ...load, ...command]);
    const output = await client.output((options.seconds * 10 + 60) * 1000);
    const [names, figures] = output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(`[${line}]`));
    await audit({ acknowledged: count, inFlight: PIPELINED.connections * PIPELINED.depth });
    const column = (/** @type {string} */ name) => Number(figures[names.indexOf(name)]);
    return { answered: count, rate: column('rps'), p99Ms: column('p99_latency_ms') };
  };

  // The tool runs for a count and not for a time, so a first pass finds the count.
  const { rate } = await send(2 * dataset.size);
  return measure(redis, options, (seconds) => send(Math.ceil(rate * seconds)));
}
