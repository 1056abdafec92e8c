// Compiled against the installed package, and never run.
import { Skerry, SkerryLive, type Document, type Job, type Numeric } from 'skerry-client';

interface Order {
  total: number;
  customer: { name: string };
}

type Same<A, B> = (<X>() => X extends A ? 1 : 2) extends <X>() => X extends B ? 1 : 2 ? true : false;

const skerry = new Skerry({ url: 'http://127.0.0.1:7432', token: 'token' });
const orders = skerry.collection<Order>('orders');

export const results = await skerry.transaction((tx) => [
  tx.collection<Order>('orders').put('17', { total: 40, customer: { name: 'red' } }),
  tx.jobs.enqueue('shipping', { order: '17' }),
  tx.cache.increment('orders'),
]);
true satisfies Same<typeof results, [Document<Order>, Job<{ order: string }>, Numeric]>;

for await (const { value } of orders.find({ filter: { 'customer.name': 'red' } })) value.total.toFixed();

export const [group] = await orders.aggregate({ values: { revenue: { op: 'sum', field: 'total' } } });
true satisfies Same<keyof typeof group.values, 'revenue'>;

skerry.work<{ order: string }>('shipping', ({ payload }, { signal }) => fetch(payload.order, { signal }));

const live = new SkerryLive({
  url: 'http://127.0.0.1:7432',
  token: () => skerry.tokens.capability({ id: 'red', resources: ['orders'], permissions: ['subscribe'] }),
});
export const top = await live.query<Order>('orders', { sort: { field: 'total', direction: 'desc' }, limit: 3 });
true satisfies Same<typeof top.documents, readonly Document<Order>[]>;

// @ts-expect-error A value must have the collection's type.
await orders.put('18', { total: 'forty' });
// @ts-expect-error A field must be one of the collection's.
await orders.query({ sort: { field: 'totl', direction: 'asc' } });
// @ts-expect-error A live sort needs a limit.
await live.query<Order>('orders', { sort: { field: 'total', direction: 'desc' } });
// @ts-expect-error A transaction takes steps, not promises.
await skerry.transaction(() => [orders.get('17')]);
