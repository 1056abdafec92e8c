import type { Socket as Tcp } from 'node:net';
import { WebSocket } from 'ws';
import type { OpenSocket } from './socket.js';

/** The messages of one tick leave in one write. */
export const openSocket: OpenSocket = (url, events) => {
  const socket = new WebSocket(url, { perMessageDeflate: false });
  let tcp: Tcp;
  const uncork = () => tcp.uncork();
  socket.on('upgrade', (response) => (tcp = response.socket));
  socket.on('open', events.open);
  socket.on('message', (data: Buffer) => events.message(data.toString()));
  socket.on('error', events.close);
  socket.on('close', () => events.close('the connection closed'));
  return {
    send(text) {
      if (tcp.writableCorked === 0) {
        tcp.cork();
        process.nextTick(uncork);
      }
      socket.send(text);
    },
    // A closing handshake with a silent server would keep the process alive.
    close: () => socket.terminate(),
  };
};
