// Starts every kind of timer and socket that the client has, with terms far longer than the test will wait.
import { Skerry, SkerryLive } from 'skerry-client';

const [url, token] = process.argv.slice(2);
const timeoutMs = 600_000;
const skerry = new Skerry({ url, token, timeoutMs });
const claims = { id: 'user', resources: ['room'], permissions: ['subscribe', 'publish'] };
const live = new SkerryLive({ url, timeoutMs, token: () => skerry.tokens.capability(claims) });

const feed = skerry.keys.changes({ from: 'head' }).next();
await skerry.jobs.enqueue('q', null, { lease_ms: timeoutMs });
await new Promise((onCompleted) => skerry.work('q', () => {}, { onCompleted }));
await live.query('room');
const request = (await live.channel('room')).request('unanswered').catch(({ code }) => code);

live.close();
await Promise.all([skerry.close(), feed]);
console.log(await request);
