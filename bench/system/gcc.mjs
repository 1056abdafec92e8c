import { fileURLToPath } from 'node:url';
import { Child } from './child.mjs';

/** @type {import('./tools.mjs').Tool} */
export const GCC = { name: 'gcc', command: 'gcc', debianPackage: 'gcc' };

/**
 * @param {URL} source
 * @param {string} target
 * @param {string[]} [flags]
 */
export async function compile(source, target, flags = []) {
  await new Child(GCC, ['-O2', '-Wall', ...flags, '-o', target, fileURLToPath(source)]).output();
}
