import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { gate, range, startServer, until } from './support/fixture.mjs';
import { JobFailure } from './support/installed.mjs';
import { startRelay } from './support/relay.mjs';

const { server, connect } = await startServer();

const countsOf = async (skerry) => (await skerry.jobs.stats('q'))[0].counts;

const reaches = (skerry, { id }, status) =>
  until(async () => {
    const job = await skerry.jobs.get(id);
    return job.status === status && job;
  });

test('a worker fills its concurrency and never holds more', async (t) => {
  const skerry = connect(t);
  await Promise.all(range(200).map((n) => skerry.jobs.enqueue('q', n, { id: `j${n}` })));
  const release = gate();
  const completed = [];
  let running = 0;
  let peak = 0;
  const double = async ({ payload }) => {
    peak = Math.max(peak, ++running);
    await release.opened;
    await new Promise((resume) => setTimeout(resume, payload % 3));
    running--;
    return payload * 2;
  };
  skerry.work('q', double, { concurrency: 8, onCompleted: ({ payload }) => completed.push(payload) });
  await until(() => running === 8);
  assert.equal((await countsOf(skerry)).leased, 8);
  release.open();
  await until(() => completed.length === 200);
  assert.deepEqual([peak, completed.sort((a, b) => a - b)], [8, range(200)]);
  assert.equal((await skerry.jobs.get('j21')).result, 42);
});

test('a failed job is tried again, unless its failure says not to', async (t) => {
  const skerry = connect(t);
  const errors = [];
  const fail = ({ payload, attempt }) => {
    if (payload === 'hopeless') throw new JobFailure('no use', { retryable: false });
    if (payload === 'plain') throw new Error('half \ud800 a pair');
    if (attempt === 1) throw new JobFailure('not yet', { delay_ms: 0 });
  };
  skerry.work('q', fail, { onError: (_, job) => errors.push(job.payload) });
  const flaky = await reaches(skerry, await skerry.jobs.enqueue('q', 'flaky'), 'completed');
  const hopeless = await reaches(skerry, await skerry.jobs.enqueue('q', 'hopeless'), 'dead_letter');
  const plain = await reaches(skerry, await skerry.jobs.enqueue('q', 'plain', { max_attempts: 1 }), 'dead_letter');
  assert.deepEqual([flaky.attempt, hopeless.attempt, plain.last_error], [2, 1, 'half \ufffd a pair']);
  assert.deepEqual(errors, ['flaky', 'hopeless', 'plain']);
});

test('a result that cannot be stored is reported, and the job still completes', async (t) => {
  const skerry = connect(t);
  const reported = gate();
  skerry.work('q', () => NaN, { onError: reported.open });
  assert.equal((await reaches(skerry, await skerry.jobs.enqueue('q', null), 'completed')).attempt, 1);
  assert.equal((await reported.opened).code, 'invalid_argument');
});

test('heartbeats keep a job past its first lease', async (t) => {
  const skerry = connect(t);
  const outlast = ({ lease_until_ms }) => until(() => Date.now() > lease_until_ms + 200);
  skerry.work('q', outlast, { concurrency: 2 });
  const job = await skerry.jobs.enqueue('q', null, { lease_ms: 2000 });
  assert.equal((await reaches(skerry, job, 'completed')).attempt, 1);
});

/** Starts a worker whose one job runs until its signal aborts. */
async function runUntilAborted(skerry, lease_ms) {
  const [started, aborted] = [gate(), gate()];
  const handler = async (_, { signal }) => {
    started.open();
    await once(signal, 'abort');
    aborted.open(signal.reason);
    throw signal.reason;
  };
  const job = await skerry.jobs.enqueue('q', null, { lease_ms, max_attempts: 1 });
  const worker = skerry.work('q', handler, { onError() {} });
  await started.opened;
  return { job, worker, reason: aborted.opened };
}

test('the signal aborts when the job is cancelled', async (t) => {
  const skerry = connect(t);
  const { job, reason } = await runUntilAborted(skerry, 3000);
  await skerry.jobs.cancel(job.id);
  assert.equal((await reason).code, 'conflict');
});

test('the signal aborts when heartbeats do not get through', async (t) => {
  const { url } = await startRelay(t, server, { onRequest: ({ action }) => action === 'job.heartbeat' });
  const { reason } = await runUntilAborted(connect(t, { url, timeoutMs: 2000 }), 300);
  assert.match((await reason).message, /lapsed/);
});

test('the signal aborts when the grace of a stop runs out', async (t) => {
  const skerry = connect(t);
  const { job, worker } = await runUntilAborted(skerry, 60_000);
  await worker.stop({ graceMs: 10 });
  assert.equal((await skerry.jobs.get(job.id)).last_error, 'the worker is stopping');
});

test('a stop finishes the jobs in hand, and leaves the rest unclaimed', async (t) => {
  const skerry = connect(t);
  await Promise.all(range(5).map((n) => skerry.jobs.enqueue('q', n)));
  const [started, release] = [gate(), gate()];
  const handler = () => {
    started.open();
    return release.opened;
  };
  const worker = skerry.work('q', handler, { concurrency: 2 });
  await started.opened;
  const stopped = worker.stop();
  release.open();
  await stopped;
  const { completed, leased, ready } = await countsOf(skerry);
  assert.deepEqual({ completed, leased, ready }, { completed: 2, leased: 0, ready: 3 });
});

test('a job that is claimed as the worker stops is run, not stranded', async (t) => {
  const stopped = gate();
  const { url } = await startRelay(t, server, {
    onAnswer: ({ result }) => void (result.claims?.length > 0 && stopped.open(worker.stop())),
  });
  const skerry = connect(t, { url });
  const worker = skerry.work('q', () => {});
  const { id } = await skerry.jobs.enqueue('q', null);
  await stopped.opened;
  assert.equal((await skerry.jobs.get(id)).status, 'completed');
});

test('a worker that may not claim says so', async (t) => {
  const error = await new Promise((onError) => connect(t, { token: 'wrong' }).work('q', () => {}, { onError }));
  assert.equal(error.code, 'unauthorized');
  assert.throws(() => connect(t).work('q', () => {}, { concurrency: 0 }), { code: 'invalid_argument' });
});

test('callbacks that fail do not keep a job from being reported', async (t) => {
  const logged = t.mock.method(console, 'error', () => {});
  const skerry = connect(t);
  const failOnce = ({ attempt }) => {
    if (attempt === 1) throw new JobFailure('not yet', { delay_ms: 0 });
  };
  const onCompleted = () => Promise.reject(new Error('from onCompleted'));
  skerry.work('q', failOnce, { onCompleted, onError: () => assert.fail('from onError') });
  await reaches(skerry, await skerry.jobs.enqueue('q', null, { lease_ms: 600_000 }), 'completed');
  await until(() => logged.mock.callCount() === 2);
});
