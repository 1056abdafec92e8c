import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { measureJobFlow } from '../load/job-flow.mjs';
import { checkCounts, enqueueCommand } from '../load/jobs.mjs';
import { sharedAmong } from '../load/timing.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { freePort, HOST } from '../system/http.mjs';
import { WS } from '../system/websocket.mjs';

/** @import { Listener, WorkedQueue } from '../load/job-flow.mjs' */

const QUEUE = 'webhooks';
const SIGNING_KEY = randomUUID();

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'jobs-webhooks',
  summary: 'jobs enqueued singly on one queue and delivered, signed, to a receiver on loopback',
  tools: [WS],

  async run(options, report) {
    const brief = sharedAmong(options, 1);
    report.note(`Runs last ${brief.seconds} s.`);
    const skerry = await Skerry.start({ env: { SUBSTRATE_SIGNING_KEY: SIGNING_KEY } });
    const deliveries = await measureJobFlow(skerry, (listener) => openWebhookQueue(skerry, listener), brief);
    report.rate('Skerry, deliveries', deliveries, 'jobs/s');
  },
};

/**
 * @param {Skerry} skerry
 * @param {Listener} listener
 * @returns {Promise<WorkedQueue>}
 */
async function openWebhookQueue(skerry, listener) {
  const producer = await skerry.connect();
  const port = await freePort();
  const receiver = http.createServer((request, response) => {
    let body = '';
    request.setEncoding('utf8').on('data', (text) => (body += text));
    request.on('end', () => {
      response.writeHead(204).end();
      takeDelivery(request.headers, body, listener);
    });
  });
  await once(receiver.listen(port, HOST), 'listening');
  const fields = { delivery: { url: `http://${HOST}:${port}/` } };
  return {
    enqueue: (job) => producer.send(enqueueCommand(QUEUE, job, fields)),
    checkDrained: (completed) => checkCounts(skerry, QUEUE, { completed }),
    close: () => receiver.close().closeAllConnections(),
  };
}

/**
 * @param {http.IncomingHttpHeaders} headers
 * @param {string} body
 * @param {Listener} listener
 */
function takeDelivery(headers, body, listener) {
  const id = String(headers['substrate-job-id']);
  const signed = `${headers['substrate-timestamp']}.${id}.${body}`;
  const signature = createHmac('sha256', SIGNING_KEY).update(signed).digest('base64url');
  if (signature === headers['substrate-signature']) listener.completed(id, JSON.parse(body));
  else listener.failed(new Error(`the delivery of ${id} has the wrong signature`));
}
