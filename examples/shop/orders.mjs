import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

/** @import { Skerry } from 'skerry-client' */

export const PRODUCTS = [
  { id: 'chart', name: 'Sea chart', detail: 'Every rock and shoal, 1:50,000', cents: 2400 },
  { id: 'lantern', name: 'Storm lantern', detail: 'Brass, and burns for two nights', cents: 5800 },
  { id: 'rope', name: 'Mooring line', detail: 'Twelve metres, with a spliced eye', cents: 3100 },
];

const PACKING_MS = 1500;

/**
 * One commit holds both, so no crash can leave an order that nobody will ship.
 * @param {Skerry} skerry
 * @param {{customer: string, product: (typeof PRODUCTS)[number], note: string}} purchase
 */
export async function placeOrder(skerry, { customer, product, note }) {
  const id = randomUUID();
  const order = { customer, item: product.name, cents: product.cents, note, status: 'placed', placedAt: Date.now() };
  await skerry.transaction((tx) => [
    tx.collection('orders').put(id, order),
    tx.jobs.enqueue('shipping', { order: id }, { id: `ship-${id}` }),
  ]);
  return id;
}

/** @param {Skerry} skerry */
export function startShipping(skerry) {
  const orders = skerry.collection('orders');

  /** @type {import('skerry-client').JobHandler<{order: string}>} */
  const ship = async ({ payload: { order } }, { signal }) => {
    // A job can run twice, for instance if the worker dies just before it reports.
    if ((await orders.get(order))?.value.status === 'shipped') return;
    await orders.patch(order, [{ op: 'set', path: 'status', value: 'packing' }]);
    await sleep(PACKING_MS, undefined, { signal });
    await orders.patch(order, [{ op: 'set', path: 'status', value: 'shipped' }]);
  };
  return skerry.work('shipping', ship, { concurrency: 2 });
}

/**
 * What a customer's page may see. The server applies the filter, whatever query the page sends.
 * @param {Skerry} skerry
 * @param {string} customer
 */
export const capabilityFor = (skerry, customer) =>
  skerry.tokens.capability({ id: customer, resources: ['orders'], permissions: ['subscribe'], filter: { customer } });
