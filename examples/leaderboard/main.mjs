import { createInterface } from 'node:readline';
import { Skerry } from 'skerry-client';
import { findOrStartServer } from '../server.mjs';
import { hear, HELP } from './bot.mjs';

/**
 * A motto is a member's own text, and must not steer the terminal of whoever reads it.
 * @param {string} text
 */
const printable = (text) => text.replace(/(?!\n)[\p{Cc}\p{Bidi_Control}]/gu, '\ufffd');

const { url, token, stop } = await findOrStartServer();
const skerry = new Skerry({ url, token, namespace: 'leaderboard' });

console.log(`Chat as anyone by typing NAME: MESSAGE. Ctrl-D leaves.\n${HELP}`);
for await (const line of createInterface({ input: process.stdin })) {
  const [, name, message] = /^(\w{1,32}):\s*(\S.{0,499})/u.exec(line) ?? [];
  const reply = name ? await hear(skerry, name, message.trim()) : 'Write NAME: MESSAGE, such as "red: hello".';
  if (reply) console.log(printable(reply).replace(/^/gm, 'bot> '));
}

await skerry.close();
await stop();
