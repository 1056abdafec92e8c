import { once } from 'node:events';
import { Skerry } from 'skerry-client';
import { findOrStartServer } from '../server.mjs';
import { createBackend } from './backend.mjs';
import { startShipping } from './orders.mjs';

const { url, token, stop } = await findOrStartServer();
const skerry = new Skerry({ url, token, namespace: 'shop' });
startShipping(skerry);

const backend = createBackend(skerry, url).listen(Number(process.env.PORT ?? 3000), '127.0.0.1');
await once(backend, 'listening');
const { port } = /** @type {import('node:net').AddressInfo} */ (backend.address());
console.log(`The shop is open at http://127.0.0.1:${port}/ (Ctrl-C closes it)`);

await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
backend.close();
backend.closeAllConnections();
await skerry.close();
await stop();
