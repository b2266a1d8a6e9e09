// Everything that serves, started in order and stopped in reverse.
import { createHmac } from 'node:crypto';
import { join } from 'node:path';
import { Problem } from '../problem.js';
import { fillBrowserCache } from './binding.js';
import { startBox } from './box.js';
import { requireChromium } from './chromium.js';
import { serveDns } from './dns.js';
import { freePort, LOOPBACK } from './loopback.js';
import { startRelay } from './relay.js';
import { needs } from './settings.js';
import { requireWorker, startWorker } from './worker.js';

/**
 * @param {import('./settings.js').Settings} given With OYSTER_SECRET.
 * @param {{log: (line: string) => void} & import('./worker.js').Extras} options
 */
export async function startService(given, options) {
  requireWorker();
  await using started = new AsyncDisposableStack();
  /** @type {import('./settings.js').Settings} */
  const settings = { ...given, PORT: String(await freePort(Number(given.PORT))) };
  const [entryPort, directPort] = await Promise.all([freePort(), freePort()]);
  started.adopt(await startRelay(Number(settings.PORT), directPort), ({ stop }) => stop());
  const ownHosts = [settings.PORT, entryPort, directPort].map((port) => `${LOOPBACK}:${port}`);
  const chromium = () => requireChromium(given);

  if (!given.OYSTER_DOH_URL) {
    const dns = started.adopt(await serveDns(), ({ stop }) => stop());
    settings.OYSTER_DOH_URL = dns.url;
    ownHosts.push(dns.host);
  }

  let box;
  if (needs(given).box) {
    const { OYSTER_SECRET, ...forBox } = given;
    settings.OYSTER_BOX_KEY ??= createHmac('sha256', OYSTER_SECRET).update('box key').digest('hex');
    const own = {
      CHROME_PATH: chromium(),
      OYSTER_BOX_KEY: settings.OYSTER_BOX_KEY,
      OYSTER_BOX_FORBID: [...ownHosts, given.OYSTER_BOX_FORBID].filter(Boolean).join(),
    };
    box = started.adopt(await startBox({ ...forBox, ...own }, options.log), ({ stop }) => stop());
    settings.OYSTER_ONBOX_URL = box.url;
  } else if (given.OYSTER_PROVIDER === 'binding') {
    process.env.XDG_CACHE_HOME = fillBrowserCache(join(given.OYSTER_STATE_DIR, 'cache'), chromium());
  }

  const worker = started.adopt(await startWorker(settings, { entryPort, directPort, ...options }), ({ stop }) =>
    stop(),
  );
  const running = started.move();
  return { url: `http://${ownHosts[0]}`, settings, entryPort, box, worker, stop: () => running.disposeAsync() };
}

/**
 * The Worker checks its own settings, and tells through /healthz what it makes of them.
 * @param {string} url
 */
export const requireHealth = (url) => fetch(`${url}/healthz`).then(requireSuccess);

/**
 * Gives the text of an answer from the Worker.
 * @param {Response} response
 */
export async function requireSuccess(response) {
  const body = await response.text();
  if (response.ok) return body;
  const isFailure = response.headers.get('content-type')?.includes('json');
  throw new Problem(isFailure ? JSON.parse(body).error.message : `The Worker answered ${response.status}: ${body}`);
}
