import assert from 'node:assert/strict';
import { test } from 'node:test';
import { range, startServer } from './support/fixture.mjs';

const { connect } = await startServer();

const nested = (depth) => range(depth).reduce((inner) => [inner], 0);

test('values come back as they were sent', async (t) => {
  const { cache } = connect(t);
  const values = [
    [2n ** 53n, -(2n ** 63n), 10n ** 40n + 1n],
    [Number.MAX_SAFE_INTEGER, 2 ** 53, -(2 ** 60), 1e20, Number.MAX_VALUE, 0.1 + 0.2, 5e-324],
    { text: ':12345678901234567890 \\" \\', '\u{1f30a},12345678901234567890': 2n ** 64n },
    JSON.parse('{"__proto__":{"own":true}}'),
    nested(125),
  ];
  for (const value of values) {
    await cache.set('value', value);
    assert.deepEqual(await cache.get('value'), value);
  }
});

test('a counter stays exact past 2^53', async (t) => {
  const { cache } = connect(t);
  assert.equal(await cache.increment('n', Number.MAX_SAFE_INTEGER), Number.MAX_SAFE_INTEGER);
  assert.equal(await cache.increment('n', 2n), 2n ** 53n + 1n);
});

test('toJSON is honoured, and an undefined member is left out', async (t) => {
  const { cache } = connect(t);
  await cache.set('value', { at: new Date(0), absent: undefined });
  assert.deepEqual(await cache.get('value'), { at: '1970-01-01T00:00:00.000Z' });
});

test('what JSON would change is refused', async (t) => {
  const { cache } = connect(t);
  const loop = {};
  loop.self = loop;
  const scalars = [NaN, -Infinity, undefined, () => {}, Symbol(), '\ud800', 10n ** 1000n];
  const objects = [{ '\udfff': 1 }, Array(1), new Map([[1, 2]]), new Set([1]), Buffer.of(1), new Date(NaN), loop];
  for (const value of [...scalars, ...objects, nested(125)]) {
    await assert.rejects(cache.set('value', [value]), { code: 'invalid_argument', outcomeUnknown: false });
  }
  assert.equal(await cache.get('value'), null);
});

test('an undefined value never widens a filter', async (t) => {
  const skerry = connect(t);
  const filter = { owner: undefined };
  const refusal = { code: 'invalid_argument' };
  await assert.rejects(skerry.collection('notes').query({ filter }), refusal);
  await assert.rejects(
    skerry.transaction((tx) => [tx.collection('notes').query({ filter })]),
    refusal,
  );
  await assert.rejects(skerry.tokens.capability({ id: 'u', resources: ['notes'], permissions: [], filter }), refusal);
});

test('a command over 1 MiB is refused by its bytes, and its neighbours go on', async (t) => {
  const { cache } = connect(t);
  const [before, large, after] = await Promise.allSettled([
    cache.set('fits', 'x'.repeat(2 ** 20 - 300)),
    cache.set('large', '€'.repeat(350_000)),
    cache.increment('after'),
  ]);
  assert.deepEqual([before.value, large.reason.code, after.value], [true, 'request_too_large', 1]);
});
