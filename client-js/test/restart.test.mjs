import assert from 'node:assert/strict';
import { test } from 'node:test';
import { gate, idsOf, range, startServer, until } from './support/fixture.mjs';

const { server, connect, connectLive } = await startServer();

const PATIENT = { timeoutMs: 90_000 };

test('writes in flight at a SIGKILL are each applied once, in order', async (t) => {
  const { cache } = connect(t, PATIENT);
  const count = 20_000;
  let answered = 0;
  const writes = range(count).map((n) => cache.rpush('list', n).finally(() => answered++));
  await writes[500];
  await server.kill();
  assert.ok(answered < count, 'the kill must find writes unanswered');
  await server.launch();
  assert.deepEqual(
    await Promise.all(writes),
    range(count).map((n) => n + 1),
  );
  assert.deepEqual(await cache.get('list'), range(count));
});

test('live queries, channels and presence resume', async (t) => {
  const skerry = connect(t, PATIENT);
  const notes = skerry.collection('notes');
  await notes.put('old', {});
  const connections = [];
  const onConnection = (connected) => connections.push(connected);
  const live = connectLive(t, skerry, { resources: ['notes', 'room'] }, { ...PATIENT, onConnection });
  const query = await live.query('notes');
  const heard = gate();
  const channel = await live.channel('room', { onMessage: heard.open });
  await live.setPresence('room', 'here');
  const { session_id } = await until(() => channel.members[0]);

  await server.kill();
  await until(() => connections.length === 2);
  const meanwhile = [notes.delete('old'), notes.put('new', {}), live.publish('room', 'held back')];
  await server.launch();
  await Promise.all(meanwhile);
  await until(() => idsOf(query.documents).join() === 'new');
  await until(() => channel.members.length === 1 && channel.members[0].session_id !== session_id);
  assert.deepEqual([(await heard.opened).payload, connections], ['held back', [true, false, true]]);
});

test('a worker reports the job it had in hand, and takes new ones', async (t) => {
  const skerry = connect(t, PATIENT);
  const release = gate();
  const [started, completed] = [[], []];
  const handler = ({ id }) => started.push(id) && release.opened;
  skerry.work('q', handler, { concurrency: 2, lease_ms: 120_000, onCompleted: ({ id }) => completed.push(id) });
  await skerry.jobs.enqueue('q', null, { id: 'before' });
  await until(() => started.length === 1);

  await server.kill();
  release.open();
  await server.launch();
  await skerry.jobs.enqueue('q', null, { id: 'after' });
  await until(() => completed.length === 2);
  assert.deepEqual(
    [started, completed.sort()],
    [
      ['before', 'after'],
      ['after', 'before'],
    ],
  );
});

test('the feed carries on where it was', async (t) => {
  const { keys } = connect(t, { ...PATIENT, partition: 'default' });
  const feed = keys.changes({ from: await keys.feedHead() });
  await keys.put('before', '');
  assert.equal((await feed.next()).value.key.text, 'before');
  const next = feed.next();
  await server.restart();
  await keys.put('after', '');
  assert.equal((await next).value.key.text, 'after');
});
