import { once } from 'node:events';
import { WebSocket, WebSocketServer } from 'ws';

/**
 * Stands between a client's sockets and the real server, to cause faults on cue. `onRequest` and `onAnswer` see
 * each frame after the authentication, and return true to keep it from passing.
 */
export async function startRelay(t, server, { onRequest, onAnswer } = {}) {
  const requests = [];
  const relay = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  relay.on('connection', (near, { url }) => {
    const far = new WebSocket(`ws://127.0.0.1:${server.port}${url}`);
    const cut = () => [near, far].forEach((socket) => socket.terminate());
    const controls = { cut, answer: (frame) => near.send(JSON.stringify(frame)) };
    for (const socket of [near, far]) socket.on('close', cut).on('error', cut);
    near.pause();
    far.on('open', () => near.resume());
    near.on('message', (data) => {
      const frame = JSON.parse(data);
      if (frame.type !== 'auth') requests.push(frame);
      if (frame.type === 'auth' || !onRequest?.(frame, controls)) far.send(String(data));
    });
    far.on('message', (data) => {
      const frame = JSON.parse(data);
      if (frame.type === 'authenticated' || !onAnswer?.(frame, controls)) near.send(String(data));
    });
  });
  await once(relay, 'listening');
  t.after(() => relay.close());
  return { url: `http://127.0.0.1:${relay.address().port}`, requests };
}

export const failure = (id, code) => ({ id, error: { code, message: 'caused by the test' } });

/** Makes a hook act on only the first `count` frames that it is shown. */
export const firstOnly = (count, act) => (frame, controls) => {
  if (count-- <= 0) return false;
  act(frame, controls);
  return true;
};
