/** @import { Skerry } from 'skerry-client' */

export const HELP = 'Each word earns a point. Commands: !top, !rank, !motto TEXT';

const BOARD = 'points';
const MAX_POINTS_PER_MESSAGE = 10;
const POINTS_PER_LEVEL = 20;
const SCORING_RATE = { limit: 10, window_ms: 60_000 };

/** @param {number} points */
const levelOf = (points) => 1 + Math.floor(points / POINTS_PER_LEVEL);

/**
 * Takes one chat message, and gives the bot's reply if it has one.
 * @param {Skerry} skerry
 * @param {string} name
 * @param {string} message
 */
export function hear(skerry, name, message) {
  const words = message.split(/\s+/);
  switch (words[0]) {
    case '!top':
      return top(skerry);
    case '!rank':
      return rank(skerry, name);
    case '!motto':
      return setMotto(skerry, name, words.slice(1).join(' '));
    default:
      return message.startsWith('!') ? HELP : score(skerry, name, Math.min(words.length, MAX_POINTS_PER_MESSAGE));
  }
}

/**
 * @param {Skerry} skerry
 * @param {string} name
 * @param {number} points
 */
async function score(skerry, name, points) {
  const { allowed } = await skerry.cache.rateLimit(`chat:${name}`, SCORING_RATE);
  if (!allowed) return `Slow down, ${name}: that one earned nothing.`;
  const [total] = await skerry.transaction((tx) => [
    tx.cache.zincrement(BOARD, name, points),
    tx.collection('members').patch(name, [{ op: 'add', path: 'messages' }]),
  ]);
  return levelOf(total) > levelOf(total - points) ? `${name} has reached level ${levelOf(total)}!` : undefined;
}

/** @param {Skerry} skerry */
async function top(skerry) {
  const leaders = await skerry.cache.zrange(BOARD, { descending: true, limit: 10 });
  const lines = leaders.map(async ({ member, score }, index) => {
    const motto = await skerry.table('members').get(`${member}.motto`);
    return `${index + 1}. ${member} ${score}${motto ? ` "${motto}"` : ''}`;
  });
  return (await Promise.all(lines)).join('\n') || 'Nobody has scored yet.';
}

/**
 * @param {Skerry} skerry
 * @param {string} name
 */
async function rank(skerry, name) {
  const place = await skerry.cache.zrank(BOARD, name, { descending: true });
  if (!place) return `${name} has not scored yet.`;
  const messages = await skerry.table('members').get(`${name}.messages`);
  return `${name} is number ${place.rank + 1}: level ${levelOf(place.score)}, points ${place.score}, messages ${messages}.`;
}

/**
 * @param {Skerry} skerry
 * @param {string} name
 * @param {string} motto
 */
async function setMotto(skerry, name, motto) {
  await skerry.table('members').set(`${name}.motto`, motto);
  return `Noted, ${name}.`;
}
