// Checks all that serving needs, and tells of every fault, where serving stops at the first.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { exitOnSignals, Problem } from '../problem.js';
import { requireBox } from '../serve/box.js';
import { requireChromium } from '../serve/chromium.js';
import { freePort } from '../serve/loopback.js';
import { requireHealth, requireSuccess, startService } from '../serve/service.js';
import { needs, readSettings } from '../serve/settings.js';
import { State } from '../serve/state.js';
import { LOCAL_CALLERS, mint } from '../serve/tokens.js';
import { requireWorker } from '../serve/worker.js';

/** @import { Settings } from '../serve/settings.js' */

/** The first with `Uint8Array.fromBase64`, which uploads and profiles use. */
const OLDEST_CHROMIUM = 140;

export async function doctor() {
  exitOnSignals();
  const settings = readSettings(process.env);
  /** @type {string | undefined} */
  let runningAt;

  await check('Node', () => `${process.version}, ${process.execPath}`);
  await check('State', () => {
    runningAt = new State(settings.OYSTER_STATE_DIR).running()?.url;
    return settings.OYSTER_STATE_DIR;
  });
  await check('Port', async () =>
    runningAt ? `a copy is serving at ${runningAt}` : `${await freePort(Number(settings.PORT))} is free`,
  );
  const parts = [
    await check('Worker', requireWorker),
    !needs(settings).chromium || (await check('Chromium', () => currentChromium(settings))),
    !needs(settings).box || (await check('Box', () => requireBox(settings))),
  ];
  if (parts.every(Boolean)) await check('Trial', () => trial(settings));
}

/**
 * @param {string} what
 * @param {() => string | Promise<string>} look Says what it found, or throws a `Problem`.
 */
async function check(what, look) {
  try {
    console.log(`ok    ${what}: ${await look()}`);
    return true;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    console.log(`FAIL  ${what}: ${error.message}`);
    process.exitCode = 1;
    return false;
  }
}

/** @param {Settings} settings */
async function currentChromium(settings) {
  const path = requireChromium(settings);
  const { stdout } = await promisify(execFile)(path, ['--version'], { timeout: 30_000 }).catch(() => ({ stdout: '' }));
  const version = /\b(\d+)\.\d/.exec(stdout)?.[1];
  if (Number(version) >= OLDEST_CHROMIUM) return `${version}, ${path}`;
  throw new Problem(`${path} is version ${version ?? 'unknown'}. Install Chromium ${OLDEST_CHROMIUM} or later.`);
}

/**
 * Serves from a state folder and ports of its own, so that it can run beside a copy, and bills nobody.
 * @param {Settings} settings
 */
async function trial({ OYSTER_BOX_LISTEN, ...given }) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'oyster-doctor-'));
  const secret = randomBytes(32).toString('hex');
  const settings = { ...given, PORT: '0', OYSTER_STATE_DIR: folder.path, OYSTER_SECRET: secret };
  const { url, worker, stop } = await startService(settings, { log() {} });
  try {
    await requireHealth(url);
    if (!needs(settings).chromium) return 'the settings are valid; the provider, which is elsewhere, was not tried';
    await worker.restart({ OYSTER_METER: undefined, OYSTER_PAUSED: undefined });
    const headers = { authorization: `Bearer ${mint(secret, LOCAL_CALLERS.agent)}` };
    /** @param {object} operation */
    const call = (operation) =>
      fetch(`${url}/v1/call`, { method: 'POST', headers, body: JSON.stringify(operation) }).then(requireSuccess);
    const { leaseId } = JSON.parse(await call({ kind: 'open' }));
    await call({ kind: 'screenshot', leaseId });
    await call({ kind: 'close', leaseId });
    return 'the settings are valid, and a lease opened, took a screenshot and closed';
  } finally {
    await stop();
  }
}
