import { buildBox, buildWorker } from './artifacts.js';
import { ensureChromium } from './tools.js';

/** Brings a fresh clone to where it can serve. Chromium comes first, so that its absence is not found after a build. */
export async function prepare({ chromium = true, box = true } = {}) {
  if (chromium) await ensureChromium();
  await buildWorker();
  if (box) await buildBox();
}
