import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { readAssets } from './assets.mjs';
import { capabilityFor, placeOrder, PRODUCTS } from './orders.mjs';

/** @import { IncomingMessage, ServerResponse } from 'node:http' */
/** @import { Skerry } from 'skerry-client' */

const MAX_BODY_LENGTH = 4096;
const MAX_NOTE_LENGTH = 200;

/**
 * The page's backend. It alone has the admin token, and the page reads from Skerry directly.
 * @param {Skerry} skerry
 * @param {string} skerryUrl
 */
export function createBackend(skerry, skerryUrl) {
  const assets = readAssets();
  const policy = `default-src 'self'; img-src data:; connect-src 'self' ${new URL(skerryUrl).origin.replace('http', 'ws')}`;

  /**
   * @param {IncomingMessage} request
   * @param {string} customer
   * @returns {Promise<[status: number, body: object]>}
   */
  async function answer(request, customer) {
    switch (`${request.method} ${request.url}`) {
      case 'GET /api/shop':
        return [200, { products: PRODUCTS, skerryUrl }];
      case 'POST /api/capability':
        return [200, await capabilityFor(skerry, customer)];
      case 'POST /api/orders': {
        const purchase = await readPurchase(request);
        if (!purchase) return [400, { error: `Name a product, with a note of up to ${MAX_NOTE_LENGTH} characters.` }];
        return [201, { id: await placeOrder(skerry, { customer, ...purchase }) }];
      }
      default:
        return [404, { error: 'There is no such page.' }];
    }
  }

  return createServer(async (request, response) => {
    const asset = assets.get(request.url ?? '');
    if (asset) {
      response.writeHead(200, { 'content-type': asset.type, 'content-security-policy': policy }).end(asset.content);
      return;
    }
    // Another site's page must neither order in a customer's name nor replace their cookie.
    if ((request.headers['sec-fetch-site'] ?? 'same-origin') !== 'same-origin') {
      response.writeHead(403).end();
      return;
    }
    const [status, body] = await answer(request, identify(request, response)).catch((error) => {
      console.error(error);
      const advice = error.outcomeUnknown ? ' Your order may have been placed, so look before you buy again.' : '';
      return /** @type {const} */ ([503, { error: `The shop is not available just now.${advice}` }]);
    });
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
}

/**
 * Stands in for a login: each browser is one customer.
 * @param {IncomingMessage} request
 * @param {ServerResponse} response
 */
function identify(request, response) {
  const customer = /(?:^|; )customer=([\da-f-]{36})(?:;|$)/.exec(request.headers.cookie ?? '')?.[1] ?? randomUUID();
  response.setHeader('set-cookie', `customer=${customer}; Path=/; HttpOnly; SameSite=Strict`);
  return customer;
}

/**
 * Gives nothing if the body is not a valid order.
 * @param {IncomingMessage} request
 */
async function readPurchase(request) {
  let body = '';
  for await (const chunk of request.setEncoding('utf8')) body = (body + chunk).slice(0, MAX_BODY_LENGTH);
  try {
    const { product: id, note } = JSON.parse(body);
    const product = PRODUCTS.find((candidate) => candidate.id === id);
    const isNote = typeof note === 'string' && note.length <= MAX_NOTE_LENGTH && !/\p{Surrogate}/u.test(note);
    return product && isNote ? { product, note } : undefined;
  } catch {
    return undefined;
  }
}
