import { checkEqual } from './checks.mjs';
import { auditRevisions } from './documents.mjs';
import { measure } from './timing.mjs';
import { CONNECTIONS, Replay } from './wrk.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { Skerry } from '../stores/skerry.mjs' */
/** @import { Collection } from './documents.mjs' */

/** A document takes these in turn, so that each put changes its owner and its count. */
const GENERATIONS = [1, 2];

/**
 * Times `document.put` over HTTP, on a collection that is already stored.
 * @param {Skerry} skerry
 * @param {Collection} collection
 * @param {Options} options
 */
export async function measurePuts(skerry, collection, options) {
  const audit = await auditRevisions(skerry, collection);
  const requests = GENERATIONS.flatMap((generation) =>
    collection.order.map((number) => skerry.commandRequest(collection.putCommand(number, generation))),
  );
  const replay = new Replay(skerry.endpoint, requests);
  const measurement = await measure(skerry, options, async (seconds) => {
    const run = await replay.run(seconds);
    await audit({ acknowledged: run.answered, inFlight: CONNECTIONS });
    return run;
  });

  for (const number of collection.sample()) {
    const { value } = await skerry.resultOf(collection.getCommand(number));
    const written = [0, ...GENERATIONS].map((generation) => collection.valueFor(number, generation));
    checkEqual(
      value,
      written.find(({ owner }) => owner === value.owner),
      `document ${number}`,
    );
  }
  return measurement;
}
