// A shared host's speed drifts, so the drivers take turns run by run, and the drift falls on all of them alike.
import { setTimeout as sleep } from 'node:timers/promises';

/** For the browser that had the last turn to finish drawing. */
const BETWEEN_MS = 100;

/**
 * Runs one work at a time. Each goes on until it ends, or awaits `giveWay` and so goes to the back of the line.
 * @param {((giveWay: () => Promise<void>) => Promise<void>)[]} works
 */
export async function inTurns(works) {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  /** Gives the function that ends the turn. */
  async function nextTurn() {
    /** @type {PromiseWithResolvers<void>} */
    const { promise, resolve } = Promise.withResolvers();
    const before = last;
    last = promise;
    await before;
    await sleep(BETWEEN_MS);
    return resolve;
  }
  await Promise.all(
    works.map(async (work) => {
      let end = await nextTurn();
      async function giveWay() {
        end();
        end = await nextTurn();
      }
      await work(giveWay).finally(() => end());
    }),
  );
}
