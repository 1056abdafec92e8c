// All that differs between Node and a browser.
import type { OpenSocket } from './socket.js';

const isNode = typeof process === 'object' && typeof process.versions?.node === 'string';

const openBrowserSocket: OpenSocket = (url, events) => {
  const socket = new WebSocket(url);
  socket.onopen = events.open;
  socket.onmessage = ({ data }: MessageEvent<string>) => events.message(data);
  socket.onclose = () => events.close('the connection closed');
  return socket;
};

/** A browser never fetches the Node module, so it needs no bundler to resolve `ws`. */
export const loadSockets = async (): Promise<OpenSocket> =>
  isNode ? (await import('./node-socket.js')).openSocket : openBrowserSocket;

/** Called from a promise's callback, this runs `task` once the promises that are ready have all settled. */
export const afterPromises = (task: () => void): void => void (isNode ? process.nextTick(task) : setTimeout(task));
