import { check } from '../errors.mjs';
import { checkEqual } from '../load/checks.mjs';
import { Dataset, samplePositions, scramble } from '../load/dataset.mjs';
import { PacketReplay } from '../load/packets.mjs';
import { measure, sharedAmong } from '../load/timing.mjs';
import { loadInTransactions } from '../load/transactions.mjs';
import { formatNumber } from '../report.mjs';
import { Skerry } from '../stores/skerry.mjs';
import { GCC } from '../system/gcc.mjs';
import { WS } from '../system/websocket.mjs';

/** @import { Measurement } from '../load/timing.mjs' */
/** @import { Options } from '../options.mjs' */

/** @typedef {(skerry: Skerry, board: Board, options: Options) => Promise<Measurement>} Workload */

const TOP = 10;
const TARGETS = 100_000;

/** @type {import('./index.mjs').Scenario} */
export default {
  name: 'cache-sorted',
  summary: 'zrank, top 10 and quiet zadd in a large sorted set, against one with a hundredth of the members',
  tools: [GCC, WS],

  async run(options, report) {
    const boards = [10, 1000].map((divisor) => new Board(Math.floor(options.scaleKeys / divisor)));
    const skerry = await Skerry.start();
    for (const board of boards) {
      await loadInTransactions(skerry, board.size, (number) => board.addCommand(number, firstScoreOf(number)));
    }

    // The reads come first, while every score is known.
    const workloads = Object.entries({ zrank: measureRanks, 'top 10': measureTops, zadd: measureAdds });
    const brief = sharedAmong(options, workloads.length);
    report.note(`Runs last ${brief.seconds} s.`);
    for (const [operation, workload] of workloads) {
      const rates = [];
      // The small set goes second, since a cold baseline would flatter the ratio.
      for (const board of boards) {
        const measured = await workload(skerry, board, brief);
        report.rate(`${operation}, ${formatNumber(board.size)} members`, measured, 'ops/s');
        rates.push(measured.rate);
      }
      report.target(`${operation}, larger / smaller`, rates[0] / rates[1], 'x', { atLeast: 0.5 });
    }
  },
};

/** @param {number} number */
const memberOf = (number) => `player-${number}`;

/** No two members tie, as `scramble` is one to one. */
const firstScoreOf = scramble;

/** A sorted set whose members are numbered below `size`. */
class Board {
  /** @param {number} size */
  constructor(size) {
    this.size = size;
    const { order } = new Dataset({ size });
    /** The members that requests name, in a random order. */
    this.targets = Array.from({ length: TARGETS }, (_, at) => order[at % size]);
    /** The members by their first score, lowest first. */
    this.ranking = order.toSorted((a, b) => firstScoreOf(a) - firstScoreOf(b));
  }

  /**
   * @param {string} action
   * @param {object} fields
   */
  command(action, fields) {
    return { action, payload: { key: `board-${this.size}`, ...fields } };
  }

  /**
   * @param {number} number
   * @param {number} score
   */
  addCommand(number, score) {
    return this.command('cache.zadd', { member: memberOf(number), score, quiet: true });
  }

  /** @param {number} number */
  rankCommand(number) {
    return this.command('cache.zrank', { member: memberOf(number) });
  }
}

/** @type {Workload} */
async function measureRanks(skerry, board, options) {
  const socket = await skerry.connect();
  const reads = board.targets.map((number) => board.rankCommand(number));
  const replay = await PacketReplay.build(socket, reads);
  const measurement = await measure(skerry, options, (seconds) => replay.run(seconds));
  for (const rank of samplePositions(board.size)) {
    const number = board.ranking[rank];
    checkEqual(await socket.send(board.rankCommand(number)), { rank, score: firstScoreOf(number) }, memberOf(number));
  }
  return measurement;
}

/** @type {Workload} */
async function measureTops(skerry, board, options) {
  const socket = await skerry.connect();
  const read = board.command('cache.zrange', { limit: TOP, descending: true });
  const replay = await PacketReplay.build(socket, [read]);
  const measurement = await measure(skerry, options, (seconds) => replay.run(seconds));
  const top = [...board.ranking.slice(-TOP)].reverse();
  const expected = top.map((number) => ({ member: memberOf(number), score: firstScoreOf(number) }));
  checkEqual(await socket.send(read), expected, `the top ${TOP}`);
  return measurement;
}

/** @type {Workload} */
async function measureAdds(skerry, board, options) {
  const socket = await skerry.connect();
  // Each member comes at least twice in the cycle, so that no request repeats the score it finds.
  const targets = [...board.targets, ...board.targets];
  let scoresUsed = board.size;
  return measure(skerry, options, async (seconds) => {
    const scores = targets.map(() => scramble(scoresUsed++));
    const adds = targets.map((number, at) => board.addCommand(number, scores[at]));
    const replay = await PacketReplay.build(socket, adds);
    const run = await replay.run(seconds);
    replay.discard();

    // Connections overtake each other, so any score that this run sent to a member may be its last.
    for (const at of samplePositions(Math.min(run.answered, TARGETS))) {
      const { score } = await socket.send(board.rankCommand(targets[at]));
      check(targets[scores.indexOf(score)] === targets[at], `${memberOf(targets[at])} has the wrong score`);
    }
    checkEqual(await socket.send(adds[0]), { size: board.size }, 'the size of the set');
    return run;
  });
}
