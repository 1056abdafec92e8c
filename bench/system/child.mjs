import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { check, messageOf } from '../errors.mjs';
import { adopt } from './cleanup.mjs';

/** @import { Tool } from './tools.mjs' */

const KEPT_OUTPUT_CHARACTERS = 4000;
const READY_TIMEOUT_MS = 60_000;
const READY_POLL_MS = 4;
const STOP_TIMEOUT_MS = 30_000;
/** The unit of the times under /proc. */
const TICKS_PER_SECOND = 100;

/** A process that the benchmark started. */
export class Child {
  #name;
  #killSignal;
  #process;
  /** @type {Promise<void>} */
  #closed;
  #output = '';

  /**
   * @param {Tool} tool
   * @param {(string | number)[]} args
   * @param {NodeJS.ProcessEnv} [env]
   */
  constructor(tool, args, env = {}) {
    this.#name = tool.name;
    this.#killSignal = tool.killSignal ?? 'SIGKILL';
    this.#process = spawn(tool.command, args.map(String), {
      env: { ...process.env, ...tool.env, ...env },
      ...tool.account,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    adopt(this.#process, this.#killSignal);
    /** @param {Buffer | string} text */
    const keep = (text) => (this.#output = (this.#output + text).slice(-KEPT_OUTPUT_CHARACTERS));
    this.#process.stdout.on('data', keep);
    this.#process.stderr.on('data', keep);
    this.#process.on('error', (error) => keep(error.message));
    this.#closed = new Promise((resolve) => this.#process.once('close', () => resolve()));
  }

  /**
   * Polls until `probe` stops throwing.
   * @param {() => Promise<unknown>} probe
   */
  async untilReady(probe) {
    const deadline = performance.now() + READY_TIMEOUT_MS;
    for (;;) {
      try {
        await probe();
        return;
      } catch (error) {
        const hopeful = this.#running && performance.now() < deadline;
        check(hopeful, `${this.#name} did not start: ${messageOf(error)}\n${this.#output}`);
      }
      await sleep(READY_POLL_MS);
    }
  }

  /**
   * Waits for a successful exit, and returns the end of what the process printed.
   * @param {number} timeoutMs
   */
  async output(timeoutMs = 60_000) {
    await this.#closeWithin(timeoutMs);
    const { exitCode, signalCode } = this.#process;
    check(exitCode === 0, `${this.#name} ended with ${signalCode ?? `status ${exitCode}`}\n${this.#output}`);
    return this.#output;
  }

  /** @param {NodeJS.Signals} signal */
  async stop(signal = this.#killSignal) {
    this.#process.kill(signal);
    await this.#closeWithin(STOP_TIMEOUT_MS);
  }

  /** User and system time so far, of all threads. */
  processorSeconds() {
    // The fields are counted from the end of the program's name, which may hold spaces.
    const [userTicks, systemTicks] = this.#procFile('stat')
      .replace(/^.*\) /s, '')
      .split(' ')
      .slice(11, 13);
    return (Number(userTicks) + Number(systemTicks)) / TICKS_PER_SECOND;
  }

  residentMiB() {
    return this.#memoryMiB('VmRSS');
  }

  peakResidentMiB() {
    return this.#memoryMiB('VmHWM');
  }

  get #running() {
    return this.#process.exitCode === null && this.#process.signalCode === null;
  }

  /** @param {string} name */
  #procFile(name) {
    check(this.#running, `${this.#name} has ended\n${this.#output}`);
    return readFileSync(`/proc/${this.#process.pid}/${name}`, 'utf8');
  }

  /** @param {string} field */
  #memoryMiB(field) {
    const status = this.#procFile('status');
    return Number(status.match(new RegExp(`^${field}:\\s+(\\d+) kB`, 'm'))?.[1]) / 1024;
  }

  /** @param {number} timeoutMs */
  async #closeWithin(timeoutMs) {
    const overdue = await Promise.race([this.#closed, sleep(timeoutMs, true, { ref: false })]);
    check(!overdue, `${this.#name} did not end within ${timeoutMs / 1000} s\n${this.#output}`);
  }
}
