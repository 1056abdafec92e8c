import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isDeepStrictEqual } from 'node:util';
import { gate, idsOf, range, startServer, until } from './support/fixture.mjs';
import { firstOnly, startRelay } from './support/relay.mjs';

const { server, connect, connectLive } = await startServer();

const NOTES = { resources: ['notes'] };
const ROOM = { resources: ['room', 'room.*', 'room.a'] };

const shows = (query, ids) => until(() => isDeepStrictEqual(idsOf(query.documents), ids));

test('live results equal fresh queries, in the same order', async (t) => {
  const skerry = connect(t);
  const notes = skerry.collection('notes');
  const live = connectLive(t, skerry, NOTES);
  const selections = [
    {},
    { where: [{ field: 'n', op: '<', value: 5 }] },
    { sort: { field: 'n', direction: 'desc' }, limit: 3 },
  ];
  const queries = await Promise.all(selections.map((selection) => live.query('notes', selection)));
  // The last two sort differently in UTF-8 and in UTF-16.
  const ids = ['b', 'a', 'ab', 'c', '\u{1f30a}', '\uff5e', 'B'];
  for (const step of range(40)) {
    const id = ids[(step * 3) % ids.length];
    await (step % 5 === 4 ? notes.delete(id) : notes.put(id, { n: (step * 7) % 11 }));
    for (const [index, selection] of selections.entries()) {
      const { documents } = await notes.query(selection);
      await until(() => isDeepStrictEqual(queries[index].documents, documents));
    }
  }
});

test('onChange tells of the first result and of each change, until the query is closed', async (t) => {
  const skerry = connect(t);
  const notes = skerry.collection('notes');
  const live = connectLive(t, skerry, NOTES);
  const heard = [];
  const onChange = (_, { added, updated, removed }) => heard.push([idsOf(added), idsOf(updated), removed]);
  const query = await live.query('notes', { id: 'a' }, { onChange });
  for (const write of [() => notes.put('a', {}), () => notes.put('a', {}), () => notes.delete('a')]) {
    const count = heard.length;
    await write();
    await until(() => heard.length > count);
  }
  query.close();
  await notes.put('a', {});
  await shows(await live.query('notes'), ['a']);
  assert.deepEqual(heard, [
    [[], [], []],
    [['a'], [], []],
    [[], ['a'], []],
    [[], [], ['a']],
  ]);
});

test('a refusal reaches the call that earned it, and no other', async (t) => {
  const onError = t.mock.fn();
  const live = connectLive(t, connect(t), ROOM, { onError });
  const outcomes = await Promise.allSettled([
    live.publish('room', 1),
    live.publish('secret', 2),
    live.query('secret'),
    live.channel('secret'),
    live.setPresence('secret'),
    live.query('room', { filter: { owner: undefined } }),
    live.publish('room', 'x'.repeat(2 ** 20)),
    live.publish('room', 3),
  ]);
  assert.deepEqual(
    outcomes.map(({ reason }) => reason?.code),
    [undefined, ...Array(4).fill('forbidden'), 'invalid_argument', 'request_too_large', undefined],
  );
  await live.publish('room', 4);
  assert.equal(onError.mock.callCount(), 0);
});

test('channels carry messages, and requests get their own replies', async (t) => {
  const skerry = connect(t);
  const [asker, helper] = ['asker', 'helper'].map((id) => connectLive(t, skerry, { ...ROOM, id }));
  const heard = gate();
  await helper.channel('room.*', { onMessage: heard.open, onRequest: ({ payload }) => payload?.n && payload.n * 2 });
  const channel = await asker.channel('room.a', { onRequest: () => 'its own echo' });
  await asker.publish('room.a', 2n ** 60n);
  assert.deepEqual(await heard.opened, { topic: 'room.a', sender: 'asker', payload: 2n ** 60n });
  assert.deepEqual(await Promise.all([1, 2, 3].map((n) => channel.request({ n }))), [2, 4, 6]);
  await assert.rejects(channel.request({}, { timeoutMs: 100 }), { code: 'unavailable', outcomeUnknown: true });
  const unanswered = channel.request({});
  channel.close();
  await assert.rejects(unanswered, { code: 'closed' });
});

test('presence lists who is there, until they leave or close', async (t) => {
  const skerry = connect(t);
  const [red, blue] = ['red', 'blue'].map((id) => connectLive(t, skerry, { ...ROOM, id }));
  await red.setPresence('room', 'idle');
  let listed;
  const onPresence = (members) =>
    (listed = members
      .map(({ subject, state }) => `${subject} ${state}`)
      .sort()
      .join());
  await connectLive(t, skerry, ROOM).channel('room', { onPresence });
  await blue.setPresence('room', 'typing');
  await until(() => listed === 'blue typing,red idle');
  await red.clearPresence();
  await until(() => listed === 'blue typing');
  blue.close();
  await until(() => listed === '');
});

test('a token is replaced before it expires, and everything is restored on the same socket', async (t) => {
  const skerry = connect(t);
  const { url, requests } = await startRelay(t, server);
  const connections = [];
  const onConnection = (connected) => connections.push(connected);
  const live = connectLive(t, skerry, { resources: ['notes', 'room'], ttl_ms: 4000 }, { url, onConnection });
  let changes = 0;
  const query = await live.query('notes', {}, { onChange: () => changes++ });
  const heard = gate();
  await live.channel('room', { onMessage: heard.open });
  await live.setPresence('room', 'here');

  await until(() => requests.some(({ type }) => type === 'refresh'));
  await live.publish('room', 'after');
  await skerry.collection('notes').put('a', {});
  await shows(query, ['a']);
  const witness = await connectLive(t, skerry, ROOM).channel('room');
  await until(() => witness.members[0]?.state === 'here');
  assert.deepEqual([(await heard.opened).payload, changes, connections], ['after', 2, [true]]);
});

test("a new token's filter and resources apply to what is already subscribed", async (t) => {
  const skerry = connect(t);
  await Promise.all(['red', 'blue'].map((owner) => skerry.collection('notes').put(owner, { owner })));
  const claims = { resources: ['notes', 'room'], filter: { owner: 'red' } };
  const live = connectLive(t, skerry, claims);
  const query = await live.query('notes');
  const ended = gate();
  await live.channel('room', { onError: ended.open });
  assert.deepEqual(idsOf(query.documents), ['red']);
  Object.assign(claims, NOTES, { filter: { owner: 'blue' } });
  await live.refresh();
  await shows(query, ['blue']);
  assert.equal((await ended.opened).code, 'forbidden');
});

test('revocation ends the subscriptions with an error', async (t) => {
  const skerry = connect(t);
  const ended = gate();
  const live = connectLive(t, skerry, NOTES);
  await live.query('notes', {}, { onError: ended.open });
  await skerry.tokens.revoke('user');
  assert.equal((await ended.opened).code, 'unauthorized');
  await assert.rejects(live.query('notes'), { code: 'unauthorized' });
});

test('a reader that is told it was too slow catches up from a new snapshot', async (t) => {
  const skerry = connect(t);
  const tooSlow = { type: 'error', error: { code: 'overloaded', message: 'too slow' }, resnapshot_required: true };
  const replaceFirst = firstOnly(1, (_, { answer }) => answer(tooSlow));
  const onAnswer = (frame, controls) => frame.type === 'changes' && replaceFirst(frame, controls);
  const { url } = await startRelay(t, server, { onAnswer });
  const query = await connectLive(t, skerry, NOTES, { url }).query('notes');
  await skerry.collection('notes').put('a', {});
  await shows(query, ['a']);
});

test('a publish that is cut off is not repeated, and its outcome is unknown', async (t) => {
  const { url, requests } = await startRelay(t, server, { onAnswer: firstOnly(1, (_, { cut }) => cut()) });
  const live = connectLive(t, connect(t), ROOM, { url });
  await assert.rejects(live.publish('room', 1), { code: 'unavailable', outcomeUnknown: true });
  await live.publish('room', 2);
  assert.deepEqual(
    requests.flatMap(({ payload }) => payload ?? []),
    [1, 2],
  );
});

test('a listener that throws or rejects is reported to onError', async (t) => {
  const errors = [];
  const rejecting = (name) => () => Promise.reject(new Error(name));
  const options = { onConnection: () => assert.fail('onConnection'), onError: ({ message }) => errors.push(message) };
  const live = connectLive(t, connect(t), ROOM, options);
  await live.query('room', {}, { onChange: rejecting('onChange') });
  await live.channel('room', { onMessage: rejecting('onMessage') });
  await live.publish('room', 1);
  await until(() => errors.length === 3);
  assert.deepEqual(errors, ['onConnection', 'onChange', 'onMessage']);
});

test('a presence that is cleared before the socket opens does not stay', async (t) => {
  const live = connectLive(t, connect(t), ROOM);
  await Promise.all([live.setPresence('room'), live.clearPresence()]);
  const channel = await live.channel('room');
  await live.publish('room', 1);
  assert.deepEqual(channel.members, []);
});

test('a new token restores the last presence that the server took', async (t) => {
  const live = connectLive(t, connect(t), ROOM);
  await live.setPresence('room', 'here');
  await Promise.allSettled([live.setPresence('secret'), live.setPresence('hidden')]);
  await live.refresh();
  const channel = await live.channel('room');
  await until(() => channel.members[0]?.state === 'here');
});

test('a new token changes a roster only if somebody left meanwhile', async (t) => {
  const skerry = connect(t);
  const red = connectLive(t, skerry, { ...ROOM, id: 'red' });
  await red.setPresence('room');
  const left = gate();
  const onAnswer = ({ type }) => type === 'presence_leave' && (left.open(), true);
  const { url } = await startRelay(t, server, { onAnswer });
  const live = connectLive(t, skerry, ROOM, { url });
  const sizes = [];
  await live.channel('room', { onPresence: ({ length }) => sizes.push(length) });
  await live.refresh();
  for (const n of range(2)) await live.publish('room', n);
  assert.deepEqual(sizes, [1]);
  red.close();
  await left.opened;
  await live.refresh();
  await until(() => isDeepStrictEqual(sizes, [1, 0]));
});

test('a token that was slow to come does not replace a newer one', async (t) => {
  const skerry = connect(t);
  const mint = (resource) => skerry.tokens.capability({ id: 'user', resources: [resource], permissions: ['publish'] });
  const slow = gate();
  const tokens = [await mint('old'), slow.opened, await mint('new')];
  const live = connectLive(t, skerry, {}, { token: () => tokens.shift() });
  await live.publish('old', 1);
  const overtaken = live.refresh();
  await live.refresh();
  slow.open(await mint('old'));
  await overtaken;
  await live.publish('new', 2);
});
