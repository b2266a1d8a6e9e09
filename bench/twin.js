import { connectCdp, descendants, startChromium } from '../tests/support/index.js';

/**
 * A second Chromium with the flags of a box's own, less its guard, and a bare connection to it.
 * @param {number} boxPid
 */
export async function startTwin(boxPid) {
  const { command = '' } = descendants(boxPid).find((found) => found.command.includes('-debugging-pipe')) ?? {};
  const flags = command.split(/ (?=--)/).slice(1);
  const chromium = await startChromium(
    flags.filter((flag) => !/^--(proxy-|remote-debugging|user-data-dir|no-startup-window)/.test(flag)),
  );
  return { ...(await connectCdp(chromium.endpoint)), [Symbol.asyncDispose]: async () => void (await chromium.stop()) };
}
