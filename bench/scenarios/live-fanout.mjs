import { measureFanOut, SUBSCRIBERS } from '../load/fan-out.mjs';
import { Nats } from '../stores/nats.mjs';
import { skerryChannel } from '../stores/skerry-channel.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { withServer } from '../stores/store.mjs';
import { WS } from '../system/websocket.mjs';

const TOPIC = 'room';

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'live-fanout',
  summary: "256 B from 1 publisher to 500 subscribers, 64 messages in flight, beside NATS's WebSocket listener",
  tools: [WS],
  peerTools: Nats.tools,

  async run(options, report) {
    const own = await withServer(Skerry.start(), (skerry) =>
      measureFanOut(skerry, skerryChannel(skerry, TOPIC), options),
    );
    report.rate('Skerry, deliveries', own, 'messages/s', SUBSCRIBERS);
    if (options.alone) return;

    const peer = await withServer(Nats.start(), (nats) => measureFanOut(nats, nats.channel(TOPIC), options));
    report.rate('NATS, deliveries', peer, 'messages/s', SUBSCRIBERS);
    report.target('Skerry / NATS', own.rate / peer.rate, 'x', { atLeast: 1 });
  },
};
