/** The command line or the machine needs a change before anything can run. */
export class UsageError extends Error {}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Fails the scenario: the speed of a server that answers wrongly means nothing.
 * @param {unknown} condition
 * @param {string} problem
 * @returns {asserts condition}
 */
export function check(condition, problem) {
  if (!condition) throw new Error(problem);
}
