import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Child } from './child.mjs';
import { temporaryFolder } from './cleanup.mjs';

/** @type {import('./tools.mjs').Tool} */
export const GCC = { name: 'gcc', command: 'gcc', debianPackage: 'gcc' };

const SOURCE = fileURLToPath(new URL('slow-sync.c', import.meta.url));

/** Compiles the shim. A process started with `env` has its flushes delayed and counted. */
export async function buildSlowSync() {
  const folder = temporaryFolder('slow-sync');
  const library = join(folder, 'slow-sync.so');
  const counter = join(folder, 'counter');
  await new Child(GCC, ['-O2', '-Wall', '-shared', '-fPIC', '-o', library, SOURCE]).output();
  writeFileSync(counter, new BigUint64Array(1));
  return {
    env: { LD_PRELOAD: library, SLOW_SYNC_COUNTER: counter },
    countDelayedSyncs: () => Number(readFileSync(counter).readBigUInt64LE()),
  };
}
