// Timing, averaging and printing.
import { setTimeout as sleep } from 'node:timers/promises';

/** @param {number[]} numbers */
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** @param {number[]} numbers */
export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** @type {(numbers: number[], share: number) => number} */
export const percentile = (numbers, share) => numbers.toSorted((a, b) => a - b)[Math.ceil(numbers.length * share) - 1];

/** Gives a function that draws a whole number below its limit. Its draws are the same on every run. */
export function seededDraws() {
  let state = 1;
  return (/** @type {number} */ limit) => (state = (state * 48_271) % 2_147_483_647) % limit;
}

/** @param {() => Promise<unknown>} work */
export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** Lets the last browser's teardown and the next one's warm-up finish, as they do between an agent's leases. */
export const rest = () => sleep(700);

/** @param {() => Promise<unknown>} work */
export const rested = (work) => rest().then(() => timed(work));

/**
 * Runs each way once a round, in shuffled order, so that the machine's moods and each way's aftermath fall on all
 * alike. A tenth as many rounds come first, unless `warmUps` says otherwise.
 * @param {number} rounds
 * @param {(() => Promise<number>)[]} ways Each gives its time.
 */
export async function sideBySide(rounds, ways, warmUps = Math.ceil(rounds / 10)) {
  /** @type {number[][]} */
  const times = ways.map(() => []);
  const below = seededDraws();
  for (let round = -warmUps; round < rounds; round++) {
    const waiting = [...ways.keys()];
    while (waiting.length > 0) {
      const [way] = waiting.splice(below(waiting.length), 1);
      const ms = await ways[way]();
      if (round >= 0) times[way].push(ms);
    }
  }
  return times;
}

/** @param {number | string | undefined} value */
export function show(value) {
  return typeof value === 'number' ? String(Number(value.toFixed(Math.abs(value) < 100 ? 1 : 0))) : (value ?? '-');
}

/** Prints markdown, ready for the docs. @param {(number | string | undefined)[][]} rows */
export function printTable(rows) {
  const [head, ...body] = rows.map((row) => row.map(show));
  const widths = head.map((title, column) => Math.max(3, title.length, ...body.map((row) => row[column].length)));
  const rule = widths.map((width, column) => (column ? ':' : '-').padStart(width, '-'));
  for (const row of [head, rule, ...body]) {
    console.log(`| ${row.map((cell, column) => cell[column ? 'padStart' : 'padEnd'](widths[column])).join(' | ')} |`);
  }
  console.log();
}

/**
 * Says whether a target was met, and fails the run if not.
 * @param {boolean} isMet
 * @param {string} target
 */
export function judge(isMet, target) {
  console.log(`${isMet ? 'met' : 'MISSED'}: ${target}`);
  if (!isMet) process.exitCode = 1;
}
