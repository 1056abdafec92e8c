import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { UsageError } from '../errors.mjs';

/**
 * A program that the benchmark runs.
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} command
 * @property {string} [debianPackage]
 * @property {NodeJS.ProcessEnv} [env]
 * @property {{uid: number, gid: number, cwd: string}} [account] For a program that must run as another user.
 * @property {NodeJS.Signals} [killSignal] For a program that SIGKILL would not end cleanly.
 * @property {() => string} [readVersion] For a program that has no `--version`.
 */

const VERSION = /\d+\.\d+(\.\d+)?(-SNAPSHOT)?/;

/**
 * Throws a UsageError if the tool cannot run.
 * @param {Tool} tool
 */
export function versionOf({ command, debianPackage, env, readVersion }) {
  if (spawnSync('sh', ['-c', 'command -v "$0"', command]).status !== 0) {
    const remedy = debianPackage ? ` Install the Debian package ${debianPackage}.` : '';
    throw new UsageError(`${command} was not found.${remedy}`);
  }
  if (readVersion) return readVersion().match(VERSION)?.[0] ?? '(unknown version)';

  const { stdout, stderr, status } = spawnSync(command, ['--version'], {
    env: { ...process.env, ...env },
    encoding: 'utf8',
  });
  if (status !== 0) throw new UsageError(`${command} --version failed:\n${stdout ?? ''}${stderr ?? ''}`);
  return stdout.match(VERSION)?.[0] ?? '(unknown version)';
}

/**
 * A library from package.json. Import it only when it is used, so that other scenarios run without it.
 * @param {string} name
 * @returns {Tool}
 */
export function npmPackage(name) {
  const manifest = new URL(`../../node_modules/${name.toLowerCase()}/package.json`, import.meta.url);
  const readVersion = () => {
    if (!existsSync(manifest)) throw new UsageError(`${name} was not found. Run npm ci in the repository's root.`);
    return JSON.parse(readFileSync(manifest, 'utf8')).version;
  };
  return { name, command: process.execPath, readVersion };
}

/**
 * What a command prints, whatever its exit status; nothing if it is missing.
 * @param {string} command
 * @param {string[]} args
 */
export const printedBy = (command, ...args) => spawnSync(command, args, { encoding: 'utf8' }).stdout ?? '';
