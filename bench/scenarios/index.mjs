import cacheIncrement from './cache-increment.mjs';
import cacheSorted from './cache-sorted.mjs';
import docAdd from './doc-add.mjs';
import docHttp from './doc-http.mjs';
import docLarge from './doc-large.mjs';
import docMemory from './doc-memory.mjs';
import docMix from './doc-mix.mjs';
import docOther from './doc-other.mjs';
import docSet from './doc-set.mjs';
import docTop from './doc-top.mjs';
import jobsDepth from './jobs-depth.mjs';
import jobsLatency from './jobs-latency.mjs';
import jobsSchedules from './jobs-schedules.mjs';
import jobsWebhooks from './jobs-webhooks.mjs';
import jobs from './jobs.mjs';
import kvBatch from './kv-batch.mjs';
import kvFeed from './kv-feed.mjs';
import kvGet from './kv-get.mjs';
import kvLarge from './kv-large.mjs';
import kvPut from './kv-put.mjs';
import kvScale from './kv-scale.mjs';
import kvScan from './kv-scan.mjs';
import kvSlowSync from './kv-slow-sync.mjs';
import liveFanout from './live-fanout.mjs';
import liveIdle from './live-idle.mjs';
import liveLatency from './live-latency.mjs';
import liveWrites from './live-writes.mjs';
import start from './start.mjs';

/** @import { Options } from '../options.mjs' */
/** @import { Report } from '../report.mjs' */
/** @import { Tool } from '../system/tools.mjs' */

/**
 * @typedef {object} Scenario
 * @property {string} name
 * @property {string} summary
 * @property {Tool[]} tools What it needs besides Skerry.
 * @property {Tool[]} [peerTools] What it also needs unless Skerry runs alone.
 * @property {(options: Options, report: Report) => Promise<void>} run Throws on a wrong answer. The processes
 *   and temporary folders that it leaves are cleaned up afterwards.
 */

/** @type {Scenario[]} */
export const SCENARIOS = [
  start,
  kvPut,
  kvGet,
  kvBatch,
  kvSlowSync,
  kvScan,
  kvFeed,
  kvLarge,
  kvScale,
  docAdd,
  docLarge,
  docSet,
  docHttp,
  docTop,
  docMemory,
  docMix,
  docOther,
  jobs,
  jobsDepth,
  jobsLatency,
  jobsWebhooks,
  jobsSchedules,
  cacheIncrement,
  cacheSorted,
  liveFanout,
  liveWrites,
  liveLatency,
  liveIdle,
];
