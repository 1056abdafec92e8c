// What the suites for /v1/ws share: a socket with a capability, and a copy of a live query's result.
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { sleep, unique } from './harness.mjs';

export const HOME = { namespace: 'app', partition: 'default' };
export const ids = (documents) => documents.map(({ id }) => id);
export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export async function mint(server, { namespace, partition }, claims = {}) {
  const body = {
    id: unique('user'),
    namespace,
    partition,
    resources: ['tasks', 'room', 'lobby'],
    permissions: ['subscribe', 'publish', 'presence'],
    expires_at_ms: Date.now() + 600_000,
    ...claims,
  };
  const response = await server.request('POST', '/v1/capabilities', { body });
  assert.equal(response.status, 200, response.text);
  return response.json.token;
}

export async function connect(server, scope, claims) {
  const token = await mint(server, scope, claims);
  const socket = await server.socket('/v1/ws');
  socket.send({ type: 'auth', token });
  await socket.take('authenticated');
  return socket;
}

/** A named live query, which checks each of its frames against those before. */
export class Replica {
  #socket;
  #check;
  #documents;
  #order;
  #sequence;
  name = unique('q');
  frames = 0;

  /** `check` is given the documents after every frame. */
  constructor(socket, query, check = () => {}) {
    this.#socket = socket;
    this.#check = check;
    this.query = query;
    socket.send({ type: 'subscribe', subscription: this.name, ...query });
  }

  /** The result after all frames so far; undefined before the snapshot. */
  read() {
    const { inbox } = this.#socket;
    this.#socket.inbox = inbox.filter((frame) => frame.subscription !== this.name);
    for (const frame of inbox.filter((frame) => frame.subscription === this.name)) {
      assert.equal(frame.type, this.#documents ? 'changes' : 'snapshot', JSON.stringify(frame));
      if (this.#documents) this.#change(frame);
      else this.#start(frame);
      this.#sequence = frame.sequence;
      this.frames++;
      this.#check(this.#result());
    }
    return this.#result();
  }

  #result() {
    return this.#order?.map((id) => this.#documents.get(id));
  }

  #start({ documents }) {
    this.#documents = new Map(documents.map((document) => [document.id, document]));
    this.#order = ids(documents);
  }

  #change({ added, updated, removed, order, sequence }) {
    const held = this.#documents;
    assert.ok(sequence > this.#sequence, 'the sequence rises');
    const named = [...ids(added), ...ids(updated), ...removed];
    assert.ok(named.length > 0 && new Set(named).size === named.length, 'it names some ids, each once');
    for (const list of [ids(added), ids(updated), removed]) assert.deepEqual(list, list.toSorted());
    for (const { id } of added) assert.ok(!held.has(id), `${id} was added twice`);
    for (const { id } of updated) assert.ok(held.has(id), `${id} was updated, but not held`);
    for (const id of removed) assert.ok(held.delete(id), `${id} was removed, but not held`);
    for (const document of [...added, ...updated]) held.set(document.id, document);
    const byId = [...held.keys()].sort();
    this.#order = this.query.sort ? order : byId;
    assert.deepEqual(this.#order.toSorted(), byId);
  }

  /** Waits until the result equals that of a fresh query. */
  async agrees(scope) {
    const { id, ...query } = this.query;
    const { documents } = await scope.call('document.query', { limit: 1000, ...query });
    const expected = documents.filter((document) => id === undefined || document.id === id);
    const deadline = Date.now() + 10_000;
    while (!isDeepStrictEqual(this.read(), expected) && Date.now() < deadline) await sleep(5);
    assert.deepEqual({ query: this.query, result: this.read() }, { query: this.query, result: expected });
    return expected;
  }
}
