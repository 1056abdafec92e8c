import { randomUUID } from 'node:crypto';
import { chownSync, existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Child } from '../system/child.mjs';
import { removeFolder, temporaryFolder } from '../system/cleanup.mjs';
import { saveItems } from '../system/files.mjs';
import { freePort, HOST } from '../system/http.mjs';
import { printedBy } from '../system/tools.mjs';
import { PEER_WARM_UP_SECONDS } from './store.mjs';

/** @import { Collection } from '../load/documents.mjs' */
/** @import { Tool } from '../system/tools.mjs' */

/** Debian keeps the server's programs off the PATH, in a folder for each release. */
const RELEASES = '/usr/lib/postgresql';
const USER = 'postgres';
const PASSWORD = randomUUID();
const SETTINGS = ['shared_buffers=1GB', 'max_wal_size=4GB', 'synchronous_commit=on', 'unix_socket_directories='];

/**
 * @param {string} program
 * @returns {Tool}
 */
function toolOf(program) {
  const releases = existsSync(RELEASES) ? readdirSync(RELEASES).toSorted((a, b) => Number(b) - Number(a)) : [];
  const command = releases.map((release) => join(RELEASES, release, 'bin', program)).find(existsSync) ?? program;
  const env = { PGHOST: HOST, PGUSER: USER, PGDATABASE: 'postgres', PGPASSWORD: PASSWORD };
  return { name: program, command, debianPackage: 'postgresql', env };
}

/**
 * Unlike SIGKILL, SIGQUIT also ends the server's other processes and frees their shared memory.
 * @type {Tool}
 */
const SERVER = { ...toolOf('postgres'), name: 'PostgreSQL', killSignal: 'SIGQUIT' };
const INITDB = toolOf('initdb');
const PSQL = toolOf('psql');
export const PGBENCH = toolOf('pgbench');

/** PostgreSQL refuses to run as root. */
function serverAccount() {
  if (process.getuid?.() !== 0) return undefined;
  const [uid, gid] = ['-u', '-g'].map((flag) => Number.parseInt(printedBy('id', flag, USER)));
  return { uid, gid, cwd: '/' };
}

/** PostgreSQL with one collection, in the table `docs`. */
export class Postgres {
  static tools = [SERVER, PGBENCH];
  name = SERVER.name;
  longestWarmUpSeconds = PEER_WARM_UP_SECONDS;
  #folder;
  #child;

  /** @param {Collection} collection */
  static async start(collection) {
    const folder = temporaryFolder('postgres');
    const account = serverAccount();
    const passwordFile = join(folder, 'password');
    writeFileSync(passwordFile, PASSWORD);
    if (account) [folder, passwordFile].forEach((path) => chownSync(path, account.uid, account.gid));
    const access = ['-U', USER, '-A', 'scram-sha-256', '--pwfile', passwordFile];
    await new Child({ ...INITDB, account }, [
      '-D',
      join(folder, 'data'),
      '-E',
      'UTF8',
      '--locale=C',
      ...access,
    ]).output();

    const postgres = new Postgres(folder, await freePort(), account);
    await postgres.#child.untilReady(() => postgres.query('select 1'));
    await postgres.#load(collection);
    return postgres;
  }

  /**
   * @param {string} folder
   * @param {number} port
   * @param {Tool['account']} account
   */
  constructor(folder, port, account) {
    this.port = port;
    this.#folder = folder;
    const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
    this.#child = new Child({ ...SERVER, account }, ['-D', join(folder, 'data'), '-h', HOST, '-p', port, ...settings]);
  }

  /** @param {string[]} statements */
  async query(...statements) {
    const flags = ['--no-psqlrc', '--quiet', '--no-align', '--tuples-only', '--set=ON_ERROR_STOP=1'];
    const commands = statements.flatMap((statement) => ['-c', statement]);
    return (await new Child(PSQL, ['-p', this.port, ...flags, ...commands]).output()).trim();
  }

  /** Every timed write raises the revision of its row, as one in Skerry does. */
  async countWrites() {
    return Number(await this.query('select sum(revision) from docs'));
  }

  /** Its processes share most of their memory, so their figures do not add up. */
  peakResidentMiB() {
    return NaN;
  }

  async discard() {
    await this.#child.stop();
    removeFolder(this.#folder);
  }

  /** @param {Collection} collection */
  async #load(collection) {
    const rowOf = (/** @type {number} */ number) => `${number}\t${JSON.stringify(collection.valueFor(number))}\n`;
    await this.query(
      'create table docs (id bigint primary key, revision bigint not null default 1, doc jsonb not null)',
      `\\copy docs (id, doc) from '${saveItems(this.#folder, 'rows', collection.order, rowOf)}'`,
      'vacuum analyze docs',
      'checkpoint',
    );
  }
}
