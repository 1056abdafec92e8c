// What Skerry adds to jobs: waiting and batch claims, outcomes, queue limits, token rules and webhook keys.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import http from 'node:http';
import net from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { after, before, describe, test } from 'node:test';
import { Server, TOKEN, sleep, unique, until } from './harness.mjs';

let server;
before(async () => (server = await Server.start()));
after(() => server?.stop());

const queue = 'work';
const enqueue = (db, id, more) => db.call('job.enqueue', { id, queue, ...more });
const claim = (db, more) => db.call('job.claim', { queue, worker: 'w', ...more });
const batch = async (db, more) => (await db.call('job.claim_batch', { queue, worker: 'w', ...more })).claims;
const idsOf = (claims) => claims.map(({ job }) => job?.id);
const statusOf = async (db, action, payload) => (await db.attempt(action, payload)).status;
const reaches = (db, id, status) => until(async () => (await db.call('job.get', { id })).status === status);

/** Longer than the harness waits for an answer, so only a wake-up passes. */
const LONG = { wait_ms: 60_000 };

/** Lets a claim find nothing first, and checks that it is still waiting. */
async function whileWaiting(waiting, act) {
  assert.equal(await Promise.race([waiting, sleep(150)]), undefined);
  await act();
  return waiting;
}

async function holder({ namespace, partition }, resources, permissions = ['read', 'write']) {
  const id = unique();
  const body = { id, namespace, partition, resources, permissions, expires_at_ms: Date.now() + 600_000 };
  const { token } = (await server.request('POST', '/v1/service-tokens', { body })).json;
  return { id, ...server.scope({ namespace, partition, token }) };
}

async function receiver(t, status = 200) {
  const requests = [];
  const listener = http.createServer(async (request, response) => {
    requests.push({ headers: request.headers, body: await buffer(request) });
    response.writeHead(status).end();
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  t.after(() => listener.close().closeAllConnections());
  return { requests, delivery: { url: `http://127.0.0.1:${listener.address().port}/` } };
}

async function assertSignedDelivery(t, db, key, id = 'a') {
  const { requests, delivery } = await receiver(t);
  await enqueue(db, id, { delivery, payload: { text: 'ü' } });
  await reaches(db, id, 'completed');
  const [{ headers, body }] = requests;
  assert.equal(Buffer.from(headers['substrate-job-id'], 'latin1').toString(), id);
  const signature = createHmac('sha256', key).update(`${headers['substrate-timestamp']}.${id}.`).update(body);
  assert.equal(headers['substrate-signature'], signature.digest('base64url'));
}

describe('a waiting claim', () => {
  test('is woken by an enqueue, even the first of its scope', async () => {
    const db = server.scope();
    assert.equal((await whileWaiting(claim(db, LONG), () => enqueue(db, 'a'))).job.id, 'a');
  });

  test('is woken by the end of a delay, and by a lapse', async () => {
    const db = server.scope();
    const available_at_ms = Date.now() + 300;
    await enqueue(db, 'a', { available_at_ms });
    const first = (await claim(db, { ...LONG, lease_ms: 300 })).job;
    assert.ok(first.updated_at_ms >= available_at_ms);
    const second = (await claim(db, LONG)).job;
    assert.equal(second.attempt, 2);
    assert.ok(second.updated_at_ms >= first.lease_until_ms);
  });

  test('is woken by a resume', async () => {
    const db = server.scope();
    await db.call('job.pause', { queue });
    await enqueue(db, 'a');
    assert.equal((await whileWaiting(claim(db, LONG), () => db.call('job.resume', { queue }))).job.id, 'a');
  });

  test('finds nothing once its time is up', async () => {
    const db = server.scope();
    const began = performance.now();
    assert.deepEqual(await claim(db, { wait_ms: 300 }), { job: null });
    assert.ok(performance.now() - began >= 299);
    assert.deepEqual(await batch(db, { limit: 5, wait_ms: 1 }), []);
  });

  test('gets one job each, when many wait for one commit', async () => {
    const db = server.scope();
    const ids = Array.from({ length: 40 }, (_, i) => `job${i}`);
    const commands = ids.map((id) => ({ action: 'job.enqueue', payload: { id, queue } }));
    const waiting = Promise.all(ids.map(() => claim(db, LONG)));
    const claims = await whileWaiting(waiting, () => db.call('transaction', { commands }));
    assert.deepEqual(idsOf(claims).sort(), ids.sort());
  });

  test('takes nothing for a client that has left', async () => {
    const { namespace, partition, ...db } = server.scope();
    const body = JSON.stringify({
      namespace,
      partition,
      action: 'job.claim',
      payload: { queue, worker: 'gone', ...LONG },
    });
    const client = net.connect(server.port, '127.0.0.1');
    client.write(
      `POST /v1/command HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer ${TOKEN}\r\n` +
        `Content-Type: application/json\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    );
    await sleep(150);
    assert.equal(client.bytesRead, 0);
    client.destroy();
    const { job } = await whileWaiting(claim(db, LONG), () => enqueue(db, 'a'));
    assert.deepEqual([job.worker, job.attempt], ['w', 1]);
  });

  test('gives no job to a token that was revoked meanwhile, and passes its turn on', async () => {
    const db = server.scope();
    const worker = await holder(db, ['*']);
    const status = await whileWaiting(statusOf(worker, 'job.claim', { queue, worker: 'w', ...LONG }), async () => {
      await db.call('auth.revoke', { id: worker.id });
      assert.equal((await whileWaiting(claim(db, LONG), () => enqueue(db, 'a'))).job.attempt, 1);
    });
    assert.equal(status, 401);
  });

  test('outlasts the dropping of its scope', async () => {
    const db = server.scope();
    const { job } = await whileWaiting(claim(db, LONG), async () => {
      await db.call('scope.drop');
      await enqueue(db, 'a');
    });
    assert.equal(job.id, 'a');
  });

  test('is refused inside a transaction, and beyond a minute', async () => {
    const db = server.scope();
    const commands = [{ action: 'job.claim', payload: { queue, worker: 'w', wait_ms: 1 } }];
    assert.equal(await statusOf(db, 'transaction', { commands }), 400);
    assert.equal(await statusOf(db, 'job.claim', { queue, worker: 'w', wait_ms: 60_001 }), 400);
  });
});

describe('queues', () => {
  test('a batch goes by priority and then by sequence, with a receipt for each job', async () => {
    const db = server.scope();
    for (const [id, priority] of Object.entries({ a: 0, b: 5, c: 5, d: 0 })) await enqueue(db, id, { priority });
    const claims = await batch(db, { limit: 3 });
    assert.deepEqual(idsOf(claims), ['b', 'c', 'a']);
    for (const { job, receipt } of claims) await db.call('job.ack', { id: job.id, receipt });
    assert.deepEqual(idsOf(await batch(db, { limit: 3, ...LONG })), ['d']);
    for (const more of [{}, { limit: 0 }, { limit: 1001 }, { limit: 1, wait: 1 }]) {
      assert.equal(await statusOf(db, 'job.claim_batch', { queue, worker: 'w', ...more }), 400);
    }
  });

  test('max_leased holds a claim back until a lease ends, and the stats show it', async () => {
    const db = server.scope();
    await db.call('queue.configure', { queue, max_leased: 1 });
    for (const id of ['a', 'b']) await enqueue(db, id);
    const { receipt } = await claim(db);
    assert.equal((await whileWaiting(claim(db, LONG), () => db.call('job.ack', { id: 'a', receipt }))).job.id, 'b');
    const [{ counts }] = (await db.call('queue.stats')).queues;
    assert.deepEqual([counts.ready, counts.leased, counts.completed], [0, 1, 1]);
  });

  test('a rate makes a claim wait for the next window', async () => {
    const db = server.scope();
    await db.call('queue.configure', { queue, rate: { limit: 1, window_ms: 300 } });
    for (const id of ['a', 'b']) await enqueue(db, id);
    const windowOfClaim = async () => Math.floor((await claim(db, LONG)).job.updated_at_ms / 300);
    assert.ok((await windowOfClaim()) < (await windowOfClaim()));
  });

  test('a job keeps its result and its last error', async () => {
    const db = server.scope();
    await enqueue(db, 'a');
    await db.call('job.nack', { id: 'a', receipt: (await claim(db)).receipt, delay_ms: 0, error: 'no luck' });
    const { job, receipt } = await claim(db);
    assert.equal(job.last_error, 'no luck');
    assert.equal(await statusOf(db, 'job.ack', { id: 'a', receipt, error: 1 }), 400);
    await db.call('job.ack', { id: 'a', receipt, result: { sum: [3] } });
    assert.deepEqual((await db.call('job.get', { id: 'a' })).result, { sum: [3] });
  });

  test('a full scope still drains [D23]', async (t) => {
    const db = server.scope();
    const { delivery } = await receiver(t);
    await db.call('job.pause', { queue });
    for (const id of ['a', 'b']) await enqueue(db, id, { payload: 'x'.repeat(600_000) });
    await enqueue(db, 'pushed', { delivery });
    await db.call('scope.configure', { max_bytes: 1 << 20 });
    assert.equal((await db.attempt('job.enqueue', { id: 'c', queue })).error.code, 'quota_exceeded');

    const run = (action, payload) => db.call(action, payload, { request_id: unique() });
    await run('job.resume', { queue });
    const [a, b] = (await run('job.claim_batch', { queue, worker: 'w', limit: 2, ...LONG })).claims;
    await run('job.heartbeat', { id: 'a', receipt: a.receipt });
    await run('job.ack', { id: 'a', receipt: a.receipt, result: 'done' });
    await run('job.nack', { id: 'b', receipt: b.receipt, retryable: false });
    await run('job.retry', { id: 'b' });
    await run('job.cancel', { id: 'b' });
    await reaches(db, 'pushed', 'completed');
  });
});

describe('a service token', () => {
  const READS = { 'job.list': {}, 'queue.stats': {} };
  const WRITES = {
    'job.enqueue': { id: 'new' },
    'job.claim': { worker: 'w' },
    'job.claim_batch': { worker: 'w', limit: 1 },
    'job.pause': {},
    'job.resume': {},
    'queue.configure': { max_leased: 9 },
  };

  test('needs the queue and the right permission', async () => {
    const db = server.scope();
    const reader = await holder(db, ['queue:work'], ['read']);
    const writer = await holder(db, ['queue:work'], ['write']);
    for (const [action, payload] of Object.entries({ ...READS, ...WRITES })) {
      const [able, unable] = action in READS ? [reader, writer] : [writer, reader];
      assert.equal(await statusOf(able, action, { ...payload, queue }), 200, action);
      assert.equal(await statusOf(able, action, { ...payload, queue: 'work2' }), 403, action);
      assert.equal(await statusOf(unable, action, { ...payload, queue }), 403, action);
    }
  });

  test('is judged by the real queue of a job, whatever the payload says', async () => {
    const db = server.scope();
    const worker = await holder(db, ['queue:mine']);
    await enqueue(db, 'theirs');
    await enqueue(db, 'own', { queue: 'mine' });
    const { receipt } = await claim(db);
    for (const action of ['job.get', 'job.heartbeat', 'job.ack', 'job.nack', 'job.cancel', 'job.retry']) {
      const payload = { id: 'theirs', receipt, queue: 'mine' };
      assert.equal(await statusOf(worker, action, payload), 403, action);
      assert.equal(await statusOf(worker, 'transaction', { commands: [{ action, payload }] }), 403, action);
      assert.equal(await statusOf(worker, action, { ...payload, id: 'unknown' }), 404, action);
    }
    assert.equal((await worker.call('job.cancel', { id: 'own' })).status, 'cancelled');
  });

  test('needs * to see all queues', async () => {
    const db = server.scope();
    const [narrow, wide] = [await holder(db, ['queue:work']), await holder(db, ['*'])];
    for (const [action, payload] of Object.entries({
      'job.queues': { queue },
      'job.list': { id: 'a' },
      'queue.stats': {},
    })) {
      assert.deepEqual([await statusOf(narrow, action, payload), await statusOf(wide, action, payload)], [403, 200]);
    }
  });

  test('gets a stored result only if it could have run the command', async () => {
    const db = server.scope();
    await enqueue(db, 'a');
    const cancel = (client) => client.attempt('job.cancel', { id: 'a' }, { request_id: 'r' });
    assert.equal((await cancel(db)).status, 200);
    assert.equal((await cancel(await holder(db, ['queue:mine']))).status, 403);
  });

  test('needs both the collection and the queue to commit', async () => {
    const db = server.scope();
    const commit = async (...resources) =>
      statusOf(await holder(db, resources), 'document.commit', {
        document: { collection: 'c', id: 'a', value: {} },
        job: { id: 'a', queue },
      });
    assert.equal(await commit('collection:c'), 403);
    assert.equal(await commit('queue:work'), 403);
    assert.equal(await commit('collection:c', 'queue:work'), 200);
  });

  test('may not name loopback [D25]', async (t) => {
    const { delivery } = await receiver(t);
    assert.equal(await statusOf(await holder(server.scope(), ['*']), 'job.enqueue', { id: 'a', queue, delivery }), 403);
  });
});

describe('a delivery', () => {
  test('carries its job ID as UTF-8', async (t) => {
    await assertSignedDelivery(t, server.scope(), `substrate-signing-v1:${TOKEN}`, 'é 注文 🦭');
  });

  test('records its failure on the job', async (t) => {
    const db = server.scope();
    await enqueue(db, 'a', { delivery: (await receiver(t, 503)).delivery, max_attempts: 1 });
    await reaches(db, 'a', 'dead_letter');
    assert.match((await db.call('job.get', { id: 'a' })).last_error, /503/);
  });

  test('is signed with a generated key that lasts, unless SUBSTRATE_SIGNING_KEY is set [D26]', async (t) => {
    const own = await Server.start({ env: { SKERRY_ADMIN_TOKEN: undefined } });
    t.after(() => own.stop());
    const [token, key] = ['admin-token', 'webhook-key'].map((name) =>
      readFileSync(join(own.data, name), 'utf8').trim(),
    );
    assert.ok(!key.includes(token) && !own.output.includes(key));
    assert.equal(statSync(join(own.data, 'webhook-key')).mode & 0o077, 0);
    await own.restart();
    await assertSignedDelivery(t, own.scope({ token }), key);

    own.env.SUBSTRATE_SIGNING_KEY = 'a-key-of-at-least-24-bytes';
    await own.restart();
    await assertSignedDelivery(t, own.scope({ token }), own.env.SUBSTRATE_SIGNING_KEY);

    own.env.SUBSTRATE_SIGNING_KEY = 'short';
    await assert.rejects(own.restart(), /SUBSTRATE_SIGNING_KEY.*24 bytes/);
  });
});
