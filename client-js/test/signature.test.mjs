import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { test } from 'node:test';
import { startServer } from './support/fixture.mjs';
import { verifyJobSignature } from './support/installed.mjs';

const key = 'a-signing-key-for-the-client-tests';
const { connect } = await startServer({ env: { SUBSTRATE_SIGNING_KEY: key } });

test("the server's delivery verifies while it is fresh and unchanged", async (t) => {
  const receiver = createServer().listen(0, '127.0.0.1');
  t.after(() => receiver.close());
  await once(receiver, 'listening');
  const arrival = once(receiver, 'request');
  const delivery = { url: `http://127.0.0.1:${receiver.address().port}/` };
  await connect(t).jobs.enqueue('hooks', { text: 'blåbær' }, { id: 'jobb-ø-\u{1f30a}', delivery });
  const [request, response] = await arrival;
  const [{ headers }, body] = [request, await buffer(request)];
  response.end();

  const signedAt = Number(headers['substrate-timestamp']);
  const withHeader = (name, value) => ({ headers: { ...headers, [`substrate-${name}`]: value } });
  const verify = (changes) => verifyJobSignature({ key, headers, body, ...changes });
  const accepted = [
    {},
    { headers: new Headers(headers), body: String(body) },
    { nowMs: signedAt + 300_000 },
    { nowMs: signedAt - 30_000 },
  ];
  const refused = [
    { nowMs: signedAt + 300_001 },
    { nowMs: signedAt - 30_001 },
    { key: `${key}!` },
    { body: `${body} ` },
    { headers: {} },
    withHeader('job-id', 'another'),
    withHeader('timestamp', String(signedAt + 1)),
    withHeader('signature', 'A'.repeat(43)),
    withHeader('signature', '%'),
  ];
  assert.deepEqual(
    await Promise.all(accepted.map(verify)),
    accepted.map(() => true),
  );
  assert.deepEqual(
    await Promise.all(refused.map(verify)),
    refused.map(() => false),
  );
});
