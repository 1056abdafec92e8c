// Owns every child process and temporary folder, so that none outlives its scenario or the benchmark.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';

/** @import { ChildProcess } from 'node:child_process' */

/** @type {Set<ChildProcess>} */
const children = new Set();
/** @type {Set<string>} */
const folders = new Set();

/** @param {ChildProcess} child */
export function adopt(child) {
  if (child.pid === undefined) return;
  children.add(child);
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
  const exits = [...children].map((child) => once(child, 'exit'));
  killChildren();
  await Promise.all(exits);
  folders.forEach(removeFolder);
}

function killChildren() {
  children.forEach((child) => child.kill('SIGKILL'));
}

process.on('exit', () => {
  killChildren();
  folders.forEach(removeFolder);
});
for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
  process.on(signal, () => process.exit(128 + constants.signals[signal]));
}
