import { checkEqual } from '../load/checks.mjs';
import { scramble, textOf } from '../load/dataset.mjs';
import { auditTotal, sumOf } from '../load/documents.mjs';
import { PacketReplay } from '../load/packets.mjs';
import { measure } from '../load/timing.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { GCC } from '../system/gcc.mjs';

/** @import { Packet } from '../stores/path-session.mjs' */

const TABLE = 'json';
const GUILDS = 10;
const USERS_PER_GUILD = 500;
const STORED_MESSAGES_PER_USER = 40;
const PREBUILT_MESSAGES = 10_000;
const SETTINGS = { LANG: { lang: 'en-US' }, PREFIX: '!', XP_LEVELING: { disable: false, channel: 'general' } };
const PRESENT_SETTINGS = ['LANG.lang', 'PREFIX', 'XP_LEVELING.disable', 'XP_LEVELING.channel'];
const ABSENT_SETTINGS = [
  'ANTISPAM',
  'AUTO_REACT',
  'BLOCK_LINKS.enabled',
  'COUNTER.channel',
  'PICONLY',
  'SUGGEST.channel',
];

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'doc-mix',
  summary: 'a chat bot on 10 documents of 2 MB; a message is 12 gets, then 2 adds and a push, each read back',
  tools: [GCC],

  async run(options, report) {
    const skerry = await Skerry.start();
    const session = await skerry.logIn();
    for (let guild = 0; guild < GUILDS; guild++) {
      await session.send({ operation: 'set', table: TABLE, key: idOf(guild), value: guildDocument(guild) });
    }
    const packets = Array.from({ length: PREBUILT_MESSAGES }, (_, message) => packetsOf(message)).flat();
    const audit = await auditTotal(session, TABLE, countWritesIn);
    const replay = await PacketReplay.build(session, packets);

    let acknowledged = 0;
    const requests = await measure(skerry, options, async (seconds) => {
      const run = await replay.run(seconds);
      for (let sent = 0; sent < run.answered; sent++)
        if (packets[sent % packets.length].operation !== 'get') acknowledged++;
      return run;
    });
    await audit({ acknowledged, inFlight: 0 });
    checkEqual(
      await session.send({ operation: 'get', table: TABLE, key: `${idOf(0)}.GUILD` }),
      SETTINGS,
      'the settings',
    );
    report.rate('Skerry', requests, 'requests/s');
    report.figure('Skerry', (requests.rate * PREBUILT_MESSAGES) / packets.length, 'messages/s');
  },
};

/**
 * Eighteen digits, like the ids of a chat service.
 * @param {number} number
 */
const idOf = (number) => `9${String(scramble(number)).padStart(10, '0')}${String(number).padStart(7, '0')}`;

/**
 * About 85 bytes.
 * @param {number} seed
 */
const recordOf = (seed) => ({ channelId: idOf(seed % 20), digest: textOf(seed, 12), sentAt: 1_700_000_000_000 + seed });

/** @param {number} guild */
function guildDocument(guild) {
  /** @param {(user: number) => object} valueOf */
  const byUser = (valueOf) =>
    Object.fromEntries(Array.from({ length: USERS_PER_GUILD }, (_, user) => [idOf(user), valueOf(user)]));
  /** @param {number} user */
  const messagesOf = (user) =>
    Array.from({ length: STORED_MESSAGES_PER_USER }, (_, at) =>
      recordOf(scramble(guild * USERS_PER_GUILD + user) + at),
    );
  return {
    GUILD: SETTINGS,
    USER: byUser(() => ({ XP_LEVELING: { xp: 0, xptotal: 0, level: 1 }, ECONOMY: { money: 100 } })),
    STATS: { USER: byUser((user) => ({ messages: messagesOf(user) })) },
  };
}

/**
 * @param {number} message
 * @returns {Packet[]}
 */
function packetsOf(message) {
  const guild = idOf(message % GUILDS);
  const user = `USER.${idOf(scramble(message) % USERS_PER_GUILD)}`;
  /** @type {(operation: string, path: string) => Packet} */
  const packet = (operation, path) => ({ operation, table: TABLE, key: `${guild}.${path}` });
  const settings = [...PRESENT_SETTINGS, ...ABSENT_SETTINGS].map((path) => `GUILD.${path}`);
  const reads = [...settings, `${user}.XP_LEVELING.level`, `${user}.AFK`].map((path) => packet('get', path));
  const writes = [
    packet('add', `${user}.XP_LEVELING.xp`),
    packet('add', `${user}.XP_LEVELING.xptotal`),
    { ...packet('push', `STATS.${user}.messages`), element: recordOf(message) },
  ];
  return [...reads, ...writes.flatMap((write) => [write, { operation: 'get', table: TABLE, key: write.key }])];
}

/** @param {any} guild */
function countWritesIn({ USER, STATS }) {
  const adds = sumOf(Object.values(USER), ({ XP_LEVELING: { xp, xptotal } }) => xp + xptotal);
  return adds + sumOf(Object.values(STATS.USER), ({ messages }) => messages.length);
}
