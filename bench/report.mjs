/** @import { Measurement } from './load/timing.mjs' */

/** @param {number} value */
export function formatNumber(value) {
  return value.toLocaleString('en-US', value >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
}

/** Prints each result as it arrives, and remembers what went wrong. */
export class Report {
  #scenario = '';
  #targetsMet = 0;
  /** @type {string[]} */
  #problems = [];

  /** @param {{name: string, summary: string}} scenario */
  begin({ name, summary }) {
    this.#scenario = name;
    console.log(`\n${name}: ${summary}`);
  }

  /**
   * @param {string} label
   * @param {Measurement} measurement
   * @param {string} unit
   * @param {number} [unitsPerOperation]
   */
  rate(label, { rate, slowestRate, fastestRate, p99Ms, peakMiB }, unit, unitsPerOperation = 1) {
    const [slowest, fastest] = [slowestRate, fastestRate].map((each) => formatNumber(each * unitsPerOperation));
    const peak = Number.isNaN(peakMiB) ? '' : `peak ${formatNumber(peakMiB)} MiB`;
    const details = [`p99 ${formatNumber(p99Ms)} ms`.padEnd(14), peak.padEnd(15)];
    if (slowest !== fastest) details.push(`runs ${slowest} to ${fastest}`);
    this.figure(label, rate * unitsPerOperation, unit, details.join(' '));
  }

  /**
   * @param {string} label
   * @param {number} value
   * @param {string} unit
   * @param {string} [details]
   */
  figure(label, value, unit, details = '') {
    console.log(`  ${label.padEnd(36)}${formatNumber(value).padStart(10)} ${unit.padEnd(11)}${details}`.trimEnd());
  }

  /**
   * @param {string} label
   * @param {number} value
   * @param {string} unit
   * @param {{atLeast: number} | {under: number}} goal
   */
  target(label, value, unit, goal) {
    const met = 'atLeast' in goal ? value >= goal.atLeast : value < goal.under;
    const bound = 'atLeast' in goal ? `at least ${formatNumber(goal.atLeast)}` : `under ${formatNumber(goal.under)}`;
    const wanted = `target ${bound} ${unit}`;
    this.figure(label, value, unit, `${wanted}: ${met ? 'met' : 'MISSED'}`);
    if (met) this.#targetsMet++;
    else this.#problems.push(`${this.#scenario}: ${label} is ${formatNumber(value)} ${unit}, ${wanted}`);
  }

  /** @param {string} text */
  note(text) {
    console.log(`  ${text}`);
  }

  /** @param {string} problem */
  failure(problem) {
    this.note(`FAILED: ${problem}`);
    this.#problems.push(`${this.#scenario}: ${problem.split('\n')[0]}`);
  }

  /** Prints the summary, and tells whether all was well. */
  finish() {
    console.log(`\nTargets met: ${this.#targetsMet}. Missed or failed: ${this.#problems.length}.`);
    this.#problems.forEach((problem) => this.note(problem));
    return this.#problems.length === 0;
  }
}
