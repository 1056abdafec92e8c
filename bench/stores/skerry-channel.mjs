/** @import { Channel } from '../load/fan-out.mjs' */
/** @import { Skerry } from './skerry.mjs' */

/**
 * @param {Skerry} skerry
 * @param {string} topic
 * @returns {Channel}
 */
export function skerryChannel(skerry, topic) {
  return {
    openPublisher: async () => (await skerry.openLive('publisher', topic, 'publish')).connection,
    async openSubscriber() {
      const socket = await skerry.openLive('subscriber', topic, 'subscribe');
      await socket.ask({ type: 'channel', topic }, 'joined');
      return socket.connection;
    },
    encode: (payload) => JSON.stringify({ type: 'publish', topic, payload }),
    newDecoder: () => (message) => [JSON.parse(message).payload],
  };
}
