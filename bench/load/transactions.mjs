import { loadInBatches } from './writes.mjs';

/** @import { Command, Skerry } from '../stores/skerry.mjs' */

export const MAX_TRANSACTION_STEPS = 1000;

/** @param {Command[]} commands */
export const transactionOf = (commands) => ({ action: 'transaction', payload: { commands } });

/**
 * Runs the command of each number below `total`. Several transactions are under way at once.
 * @param {Skerry} skerry
 * @param {number} total
 * @param {(number: number) => Command} commandOf
 */
export function loadInTransactions(skerry, total, commandOf, steps = MAX_TRANSACTION_STEPS) {
  return loadInBatches(skerry, total, steps, (first, length) =>
    skerry.commandRequest(transactionOf(Array.from({ length }, (_, step) => commandOf(first + step)))),
  );
}
