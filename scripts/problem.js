/** @type {NodeJS.Signals[]} */
export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];
export const PROBLEM_PREFIX = '\noyster-browser: ';

/** Something that the user can put right. Its message says how, so it is shown without a stack. */
export class Problem extends Error {}

/**
 * Runs a command's body, and ends the process on a `Problem`.
 * @param {() => unknown} body
 */
export async function main(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    console.error(PROBLEM_PREFIX + error.message);
    process.exit(1);
  }
}

/** Each child is ended by an exit listener, which a bare signal would skip. */
export function exitOnSignals() {
  for (const signal of STOP_SIGNALS) process.on(signal, () => process.exit(1));
}
