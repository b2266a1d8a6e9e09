import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { writeLauncher } from './chromium.js';

/**
 * Makes miniflare's BROWSER binding use an installed Chromium. No option names one, but miniflare downloads nothing
 * when its cache is full, so this fills a cache folder, to be used as XDG_CACHE_HOME.
 * @param {string} cache
 * @param {string} chromium
 */
export function fillBrowserCache(cache, chromium) {
  const source = readFileSync(fileURLToPath(import.meta.resolve('miniflare')), 'utf8');
  const version = /BROWSER_VERSION = "(.+)"/.exec(source)?.[1];
  const folder = join(cache, `.wrangler/chrome/linux-${version}`);
  writeLauncher(join(folder, 'chrome-linux64/chrome'), chromium);
  writeFileSync(join(folder, '.miniflare-install-complete'), '');
  return cache;
}
