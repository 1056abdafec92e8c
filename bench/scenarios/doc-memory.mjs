import { checkDocument, Collection, storeDocuments } from '../load/documents.mjs';
import { forEachConcurrently } from '../load/writes.mjs';
import { CONNECTIONS } from '../load/wrk.mjs';
import { Skerry } from '../stores/skerry.mjs';

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'doc-memory',
  summary: 'memory after storing 200,000 documents of 1 KB and reading each once',
  tools: [],

  async run(_options, report) {
    const collection = new Collection({ size: 200_000 });
    const skerry = await Skerry.start();
    await storeDocuments(skerry, collection);
    const session = await skerry.logIn();
    await forEachConcurrently(collection.size, CONNECTIONS, (number) => checkDocument(session, collection, number));
    report.figure('Peak resident memory', skerry.peakResidentMiB(), 'MiB');
    report.target('Resident memory at the end', skerry.residentMiB(), 'MiB', { under: 512 });
  },
};
