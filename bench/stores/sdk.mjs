import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { UsageError } from '../errors.mjs';

const FOLDER = new URL('../../client-js/', import.meta.url);

/**
 * Asking for its version builds it, so that a stale build is never timed.
 * @type {import('../system/tools.mjs').Tool}
 */
export const SDK = {
  name: 'TypeScript SDK',
  command: 'npm',
  debianPackage: 'npm',
  readVersion() {
    const { status, stdout, stderr } = spawnSync('npm', ['run', 'build'], { cwd: FOLDER, encoding: 'utf8' });
    if (status !== 0) {
      throw new UsageError(`The SDK did not build. Run npm ci in the repository's root.\n${stdout}${stderr}`);
    }
    return JSON.parse(readFileSync(new URL('package.json', FOLDER), 'utf8')).version;
  },
};

/** Loaded only when it is used, so that other scenarios and the type check need no build. */
export const loadSdk = () => import(new URL('dist/index.js', FOLDER).href);
