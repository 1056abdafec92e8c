import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, before, test } from 'node:test';
import { chromium } from 'playwright-core';
import { Server, TOKEN } from '../../conformance/harness.mjs';

let browser;

before(async () => {
  const executablePath = process.env.CHROMIUM ?? execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim();
  browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
});
after(() => browser?.close());

async function openShop(t, env) {
  const shop = spawn('examples/run', ['shop'], {
    env: { ...process.env, PORT: '0', ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(shop, 'exit');
  const close = () => {
    shop.kill('SIGINT');
    return exited;
  };
  t.after(close);
  for await (const line of createInterface({ input: shop.stdout })) return { url: /http\S+/.exec(line)[0], close };
  throw new Error('the shop did not start');
}

/** A new customer's page, once it is live. */
async function visit(t, url) {
  const page = await browser.newPage();
  t.after(() => page.close());
  await page.goto(url);
  await page.locator('#connection.live').waitFor();
  return page;
}

async function buy(page, product, note = '') {
  await page.getByLabel('Note for the parcel').fill(note);
  await page.getByRole('button', { name: `Buy ${product}` }).click();
  await page.locator('#orders [data-status=shipped]', { hasText: product }).waitFor();
}

const ordersOn = (page) => page.locator('#orders .name').allTextContents();

test('each customer sees only their own orders being shipped, and a note stays text', async (t) => {
  const temporary = mkdtempSync(join(tmpdir(), 'skerry-shop-'));
  const { url, close } = await openShop(t, { SKERRY_URL: '', TMPDIR: temporary });
  t.after(() => rmSync(temporary, { recursive: true }));
  const [first, second] = [await visit(t, url), await visit(t, url)];
  const note = '<b>fragile</b> & <img src=x>';

  await buy(first, 'Sea chart', note);
  await buy(second, 'Mooring line');
  await buy(first, 'Storm lantern');
  assert.deepEqual(await ordersOn(first), ['Storm lantern', 'Sea chart']);
  assert.deepEqual(await ordersOn(second), ['Mooring line']);
  assert.equal(await first.locator('#orders .detail').last().textContent(), note);

  const badNotes = [7, '\ud800'].map((note) => JSON.stringify({ product: 'rope', note }));
  for (const body of ['{', 'null', '{"product":"yacht","note":""}', ...badNotes]) {
    assert.equal((await fetch(`${url}api/orders`, { method: 'POST', body })).status, 400, body);
  }
  const foreign = await fetch(`${url}api/capability`, { method: 'POST', headers: { 'sec-fetch-site': 'same-site' } });
  assert.deepEqual([foreign.status, foreign.headers.get('set-cookie')], [403, null]);
  assert.deepEqual(await close(), [0, null]);
  assert.deepEqual(
    readdirSync(temporary).filter((name) => name.startsWith('skerry')),
    [],
    'its data is removed',
  );
});

test('the page and the worker carry on after the server at SKERRY_URL is killed', async (t) => {
  const server = await Server.start();
  const { url } = await openShop(t, { SKERRY_URL: server.url, SKERRY_ADMIN_TOKEN: TOKEN });
  t.after(() => server.stop());
  const page = await visit(t, url);
  await buy(page, 'Sea chart');

  await server.kill();
  await page.getByText('Reconnecting').waitFor();
  await server.launch();
  await buy(page, 'Mooring line');
  assert.deepEqual(await ordersOn(page), ['Mooring line', 'Sea chart']);
});
