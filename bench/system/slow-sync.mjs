import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './cleanup.mjs';
import { compile } from './gcc.mjs';

/** Compiles the shim. A process started with `env` has its flushes delayed and counted. */
export async function buildSlowSync() {
  const folder = temporaryFolder('slow-sync');
  const library = join(folder, 'slow-sync.so');
  const counter = join(folder, 'counter');
  await compile(new URL('slow-sync.c', import.meta.url), library, ['-shared', '-fPIC']);
  writeFileSync(counter, new BigUint64Array(1));
  return {
    env: { LD_PRELOAD: library, SLOW_SYNC_COUNTER: counter },
    countDelayedSyncs: () => Number(readFileSync(counter).readBigUInt64LE()),
  };
}
