import { parseArgs } from 'node:util';
import { messageOf, UsageError } from './errors.mjs';
import { SCENARIOS } from './scenarios/index.mjs';

/** @typedef {ReturnType<typeof parseOptions>} Options */

const FLAGS = /** @type {const} */ ({
  seconds: { type: 'string', default: '5' },
  'warm-up': { type: 'string', default: '12' },
  repeats: { type: 'string', default: '3' },
  'scale-keys': { type: 'string', default: '10000000' },
  alone: { type: 'boolean', default: false },
  help: { type: 'boolean', short: 'h', default: false },
});

const SCENARIO_LIST = SCENARIOS.map(({ name, summary }) => `  ${name.padEnd(16)}${summary}`).join('\n');

export const HELP = `Usage: bench/run [OPTION...] [SCENARIO...]

Times Skerry beside its peers at equal durability and checks the answers. A word selects
the scenario of that name, or else every one whose name starts with it; with none, all of them run.

Scenarios (unless stated: 64 connections, one request in flight on each, and in random order either
100,000 keys with 256 B values or 10,000 documents of 1 KB):
${SCENARIO_LIST}

Options:
  --seconds N     length of a timed run (default ${FLAGS.seconds.default})
  --warm-up N     seconds of untimed load on Skerry; peers get at most 2 (default ${FLAGS['warm-up'].default})
  --repeats N     timed runs, of which the median is reported (default ${FLAGS.repeats.default})
  --scale-keys N  keys in the larger store of kv-scale (default ${FLAGS['scale-keys'].default});
                  doc-top, jobs-depth and cache-sorted store a tenth as many items,
                  and jobs-schedules has a hundredth as many scopes
  --alone         leave out the peers, and the targets that compare with them
  -h, --help      print this text

Environment:
  SKERRY_BIN      the launcher to time (default: skerry in the repository's root)
  TMPDIR          where the servers keep their data; it should be on a real disk

Exit status: 0 if all is well, 1 for a missed target or a wrong answer, 2 if nothing could run.`;

/** @param {string[]} args */
export function parseOptions(args) {
  const { values, positionals } = parseFlags(args);
  /** @type {(flag: 'seconds' | 'warm-up' | 'repeats' | 'scale-keys', least: number) => number} */
  const wholeNumber = (flag, least) => {
    const text = values[flag];
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new UsageError(`--${flag} takes a whole number of at least ${least}, but was "${text}".`);
  };
  return {
    scenarios: selectScenarios(positionals),
    seconds: wholeNumber('seconds', 1),
    warmUpSeconds: wholeNumber('warm-up', 0),
    repeats: wholeNumber('repeats', 1),
    scaleKeys: wholeNumber('scale-keys', 10_000),
    alone: values.alone,
    help: values.help,
  };
}

/** @param {string[]} args */
function parseFlags(args) {
  try {
    return parseArgs({ args, options: FLAGS, allowPositionals: true });
  } catch (error) {
    throw new UsageError(`${messageOf(error)}\nSee bench/run --help.`);
  }
}

/** @param {string[]} words */
function selectScenarios(words) {
  const selected = words.flatMap((word) => {
    const named = SCENARIOS.find(({ name }) => name === word);
    const matches = named ? [named] : SCENARIOS.filter(({ name }) => name.startsWith(word));
    if (matches.length === 0) throw new UsageError(`No scenario starts with "${word}". There are:\n${SCENARIO_LIST}`);
    return matches;
  });
  return words.length === 0 ? SCENARIOS : [...new Set(selected)];
}
