// Random live queries under random concurrent writes through both document doors. SEED=n runs another seed.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { Server, unique } from './harness.mjs';
import { HOME, Replica, connect, times } from './live-client.mjs';

const SEEDS = process.env.SEED ? [Number(process.env.SEED)] : [1, 2, 3];
const ROUNDS = 12;
const SCALARS = [0, 1, 2, 3, 2.5, -1, 'a', 'ab', 'b', '', '1', true, null];
const FIELDS = ['n', 's', 'in.k'];
const OPS = ['==', '!=', '<', '<=', '>', '>=', 'in', 'contains', 'prefix', 'exists'];

let server;
before(async () => (server = await Server.start()));
after(() => server?.stop());

/** Each writer has its own, so what it sends does not depend on how the writers interleave. */
class Dice {
  constructor(seed) {
    this.state = Math.imul(seed, 0x9e3779b1) | 1;
  }

  below(bound) {
    this.state ^= this.state << 13;
    this.state ^= this.state >>> 17;
    this.state ^= this.state << 5;
    return (this.state >>> 0) % bound;
  }

  pick = (choices) => choices[this.below(choices.length)];
  scalar = () => this.pick(SCALARS);
  scalars = () => times(this.below(5), this.scalar);
  // More than a top N holds in reserve, so that it has to search again.
  id = () => `d${this.below(60)}`;

  value() {
    const members = { n: this.below(8), s: this.scalar(), in: { k: this.scalar() }, tags: this.scalars() };
    return Object.fromEntries(Object.entries(members).filter(() => this.below(6) > 0));
  }

  condition(op = this.pick(OPS)) {
    if (op === 'contains') return { field: 'tags', op, value: this.scalar() };
    if (op === 'prefix') return { field: 's', op, value: this.pick(['', 'a', 'ab']) };
    const value = op === 'in' ? this.scalars() : op === 'exists' ? this.below(2) === 0 : this.scalar();
    return { field: this.pick(FIELDS), op, value };
  }

  query() {
    const query = { where: times(this.pick([0, 0, 1, 1, 2]), () => this.condition()) };
    if (this.below(4) === 0) query.filter = { [this.pick(FIELDS)]: this.scalar() };
    if (this.below(6) === 0) return { ...query, id: this.id() };
    if (this.below(2) === 0) return query;
    const sort = { field: this.pick(FIELDS), direction: this.pick(['asc', 'desc']) };
    return { ...query, sort, limit: 1 + this.below(4) };
  }

  command(collection) {
    const op = this.pick([
      { op: 'set', path: this.pick(FIELDS.slice(1)), value: this.scalar() },
      { op: 'add', path: 'n', value: this.below(7) - 3 },
      { op: 'push', path: 'tags', value: this.scalar() },
      { op: 'delete', path: this.pick(FIELDS) },
    ]);
    const [action, fields] = this.pick([
      ['document.put', { value: this.value() }],
      ['document.put', { value: this.value() }],
      ['document.patch', { ops: [op] }],
      ['document.delete', {}],
    ]);
    return { action, payload: { collection, id: this.id(), ...fields } };
  }

  pathWrite() {
    if (this.below(60) === 0) return ['deleteAll', {}];
    return this.pick([
      ['set', { key: this.id(), value: this.below(8) === 0 ? this.scalar() : this.value() }],
      ['set', { key: `${this.id()}.${this.pick(FIELDS.slice(1))}`, value: this.scalar() }],
      ['add', { key: `${this.id()}.n`, amount: this.below(7) - 3 }],
      ['delete', { key: this.id() + this.pick(['', '.n', '.in.k']) }],
    ]);
  }
}

for (const seed of SEEDS) {
  test(`snapshot plus changes equals a fresh query, and no transfer is seen in part (seed ${seed})`, async () => {
    const home = server.scope(HOME);
    const db = await server.paths();
    const collection = db.table;
    const accounts = unique();
    const claims = { resources: [collection, accounts] };
    const sockets = await Promise.all(times(3, () => connect(server, HOME, claims)));
    const [commands, batches, paths, bank, viewers] = times(5, (i) => new Dice(seed * 5 + i));
    if (seed % 2 === 0) await home.call('index.create', { collection, name: 'by_n', fields: ['n'] });

    const add = (id, value) => ({
      action: 'document.patch',
      payload: { collection: accounts, id: `a${id}`, ops: [{ op: 'add', path: 'balance', value, min: 0 }] },
    });
    await home.call('transaction', { commands: times(4, (id) => add(id, 25)) });
    const addsUp = (documents) =>
      assert.equal(
        documents.reduce((sum, { value }) => sum + value.balance, 0),
        100,
      );

    const replicas = OPS.map((op) => new Replica(sockets[0], { collection, where: [viewers.condition(op)] }));
    const join = () => {
      const query = viewers.below(4) === 0 ? viewers.pick(replicas).query : { collection, ...viewers.query() };
      replicas.push(new Replica(viewers.pick(sockets), query));
    };
    // A write may be refused for what it finds, as when it adds to a member of a string.
    const attempt = async ({ action, payload }) => assert.ok((await home.attempt(action, payload)).status < 500);
    const transact = (entries) => attempt({ action: 'transaction', payload: { commands: entries } });
    const writers = [
      () => attempt(commands.command(collection)),
      () => transact(times(1 + batches.below(8), () => batches.command(collection))),
      () => db.attempt(...paths.pathWrite()),
      async (step) => {
        const amount = 1 + bank.below(20);
        await transact([add(bank.below(4), amount), add(bank.below(4), -amount)]);
        if (step % 2 === 0) join();
      },
    ];

    for (let round = 0; round < ROUNDS; round++) {
      const richest = round % 2 ? { sort: { field: 'balance', direction: 'desc' }, limit: 4 } : {};
      replicas.push(new Replica(viewers.pick(sockets), { collection: accounts, ...richest }, addsUp));
      await Promise.all(
        writers.map(async (write) => {
          for (let step = 0; step < 15; step++) await write(step);
        }),
      );
      await Promise.all(replicas.map((replica) => replica.agrees(home)));
    }
    const changing = replicas.filter(({ query, frames }) => query.collection === collection && frames > 1);
    assert.ok(changing.length > replicas.length / 3, 'too few queries saw a change for this to show anything');
    sockets.forEach((socket) => socket.close());
  });
}
