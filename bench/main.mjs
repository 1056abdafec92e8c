import { availableParallelism, cpus, machine, release, tmpdir, totalmem, type } from 'node:os';
import { messageOf, UsageError } from './errors.mjs';
import { HELP, parseOptions } from './options.mjs';
import { Report } from './report.mjs';
import { SKERRY } from './stores/skerry.mjs';
import { cleanUp } from './system/cleanup.mjs';
import { versionOf } from './system/tools.mjs';

/** @import { Options } from './options.mjs' */

function describeMachine() {
  const processor = `${availableParallelism()} ${machine()} cores (${cpus()[0]?.model ?? 'unknown model'})`;
  return `${processor}, ${Math.round(totalmem() / 2 ** 30)} GiB, ${type()} ${release()}, data under ${tmpdir()}`;
}

/**
 * Asking for versions up front finds a missing tool, and rebuilds a stale Skerry, before anything is timed.
 * @param {Options} options
 */
function describeSoftware({ scenarios, alone }) {
  const tools = scenarios.flatMap(({ tools, peerTools = [] }) => (alone ? tools : [...tools, ...peerTools]));
  return [...new Set([SKERRY, ...tools])].map((tool) => `${tool.name} ${versionOf(tool)}`).join(', ');
}

/** @param {Options} options */
async function runScenarios(options) {
  const { scenarios, repeats, seconds, warmUpSeconds } = options;
  console.log(`Software: ${describeSoftware(options)}`);
  console.log(`Machine:  ${describeMachine()}`);
  console.log(`Method:   median of ${repeats} x ${seconds} s, Skerry warmed up for ${warmUpSeconds} s, over loopback`);

  const report = new Report();
  for (const scenario of scenarios) {
    report.begin(scenario);
    try {
      await scenario.run(options, report);
    } catch (error) {
      report.failure(messageOf(error));
    }
    await cleanUp();
  }
  return report.finish();
}

try {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) console.log(HELP);
  else process.exitCode = (await runScenarios(options)) ? 0 : 1;
} catch (error) {
  if (!(error instanceof UsageError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
