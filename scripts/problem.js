export const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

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
    console.error(`\noyster-browser: ${error.message}`);
    process.exit(1);
  }
}
