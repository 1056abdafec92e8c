// Owns every child process and temporary folder, so that none outlives its scenario or the benchmark.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';

/** @import { ChildProcess } from 'node:child_process' */

/** @type {Map<ChildProcess, NodeJS.Signals>} */
const children = new Map();
/** @type {Set<string>} */
const folders = new Set();

/**
 * @param {ChildProcess} child
 * @param {NodeJS.Signals} killSignal
 */
export function adopt(child, killSignal) {
  if (child.pid === undefined) return;
  children.set(child, killSignal);
  child.once('exit', () => children.delete(child));
}

/** @param {string} purpose */
export function temporaryFolder(purpose) {
  const folder = mkdtempSync(join(tmpdir(), `skerry-bench-${purpose}-`));
  folders.add(folder);
  return folder;
}

/** @param {string} folder */
export function removeFolder(folder) {
  // A process that was killed a moment ago may still create one last file.
  rmSync(folder, { recursive: true, force: true, maxRetries: 10 });
  folders.delete(folder);
}

/** Ends and removes whatever the last scenario left. */
export async function cleanUp() {
  const exits = [...children.keys()].map((child) => once(child, 'exit'));
  killChildren();
  await Promise.all(exits);
  folders.forEach(removeFolder);
}

function killChildren() {
  children.forEach((killSignal, child) => child.kill(killSignal));
}

process.on('exit', () => {
  killChildren();
  folders.forEach(removeFolder);
});
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}
