// The product as `npm start` runs it, with stand-ins for all that lies outside this machine. It builds nothing.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { WORKER_SCRIPT, WORKER_WASM } from '../../scripts/paths.js';
import { startService } from '../../scripts/serve/service.js';
import { COMPATIBILITY } from '../../scripts/serve/worker.js';
import { startBrowserRun } from './browser-run.js';
import { chromiumLauncher, startChromium } from './chromium.js';
import { connect } from './client.js';
import { startHub } from './hub.js';
import { startModel } from './model.js';
import { descendants, isRunning, kill, tempDir } from './processes.js';
import { startDns, startSite } from './site.js';
import { until } from './wait.js';

/** @typedef {'onbox' | 'bare' | 'binding' | 'browser-run'} Provider `bare` is on-box, without the box. */

/** @type {Provider[]} */
export const PROVIDERS = ['onbox', 'bare', 'binding', 'browser-run'];

/**
 * @typedef {object} Options
 * @property {Provider} [provider]
 * @property {Record<string, string | number>} [env] Settings, laid over the harness's own. Empty means unset.
 * @property {string[]} [allow] Exceptions to the public-only rule, beyond the fixture site.
 * @property {boolean} [hub] Meters through a stand-in Hub.
 * @property {boolean} [model] Offers a stand-in language model.
 * @property {Parameters<typeof startBrowserRun>[0]} [browserRun]
 */

/** @param {Options & import('../../scripts/serve/worker.js').Extras} [options] */
export async function startStack({ provider = 'onbox', env = {}, allow = [], workers = [], ...options } = {}) {
  await using started = new AsyncDisposableStack();
  /** @type {<Part extends {stop(): any}>(part: Part) => Part} */
  const keep = (part) => started.adopt(part, () => part.stop());

  const site = keep(await startSite());
  const dns = keep(await startDns());
  const hub = options.hub ? keep(await startHub()) : undefined;
  const model = options.model ? keep(await startModel()) : undefined;
  const browserRun = provider === 'browser-run' ? keep(await startBrowserRun(options.browserRun)) : undefined;
  const chromium = provider === 'bare' ? keep(await startChromium()) : undefined;

  const settings = {
    PORT: '0',
    CHROME_PATH: chromiumLauncher(),
    OYSTER_PROVIDER: provider,
    OYSTER_SECRET: randomBytes(24).toString('hex'),
    OYSTER_STATE_DIR: tempDir(),
    OYSTER_ALLOW_PRIVATE: [...site.hosts, ...allow].join(),
    OYSTER_DOH_URL: dns.url,
    ...(chromium && { OYSTER_PROVIDER: 'onbox', OYSTER_ONBOX_URL: chromium.origin }),
    ...browserRun?.settings,
    ...hub?.settings,
    ...model?.settings,
    ...asText(env),
  };
  /** Every line from the Worker and the box. TEST_LOG=1 prints them too. @type {string[]} */
  const logs = [];
  const service = keep(
    await startService(settings, {
      log(line) {
        logs.push(line);
        if (process.env.TEST_LOG) console.error(line);
      },
      worker: options.worker,
      workers: workers.map((worker) => ({ ...COMPATIBILITY, modules: true, ...worker })),
      shared: options.shared,
    }),
  );
  const { box, worker, url } = service;
  const running = started.move();

  const workerd = () =>
    descendants(process.pid).find(({ command }) => command.includes(`entry=127.0.0.1:${service.entryPort} `));
  /** The main process of each Chromium under the box, or else under this process. */
  const chromiumPids = () =>
    descendants(box?.pid ?? process.pid)
      .filter(({ command }) => command.includes('--remote-debugging-') && !command.includes('--type='))
      .map(({ pid }) => pid);
  /** @param {string} origin */
  const answers = (origin) => until(() => fetch(`${origin}/healthz`).then((response) => response.arrayBuffer()));
  /** @param {number} pid */
  async function end(pid) {
    kill(pid);
    await until(() => !isRunning(pid));
  }

  return {
    ...connect(url, settings.OYSTER_SECRET),
    provider,
    settings: service.settings,
    logs,
    site,
    dns,
    hub,
    model,
    browserRun,
    chromium,
    box,
    miniflare: worker.miniflare,
    workerd,
    chromiumPids,
    /** As a deploy does. `changes` to the settings last until the next restart. @param {Options['env']} changes */
    async restartWorker(changes = {}) {
      await worker.restart(asText(changes));
      await answers(url);
    },
    /** Resolves once a new workerd answers. */
    async killWorker() {
      await end((await until(workerd)).pid);
      await answers(url);
    },
    /** Resolves once a new box answers. */
    async killBox() {
      if (!box) throw new Error(`${provider} has no box`);
      await end(box.pid);
      await answers(box.url);
    },
    async killChromium() {
      await Promise.all(chromiumPids().map(end));
    },
    stop: () => running.disposeAsync(),
    [Symbol.asyncDispose]: () => running.disposeAsync(),
  };
}

/**
 * Options for `worker` that put a module in front of the built one, which it imports as `./index.js`.
 * @param {URL} wrapper
 */
export function wrappedIn(wrapper) {
  const modules = [
    { type: 'ESModule', path: `${WORKER_SCRIPT}.wrapper`, contents: readFileSync(wrapper, 'utf8') },
    { type: 'ESModule', path: WORKER_SCRIPT },
    { type: 'CompiledWasm', path: WORKER_WASM },
  ];
  return { modules };
}

/** @param {Record<string, string | number>} values */
const asText = (values) => Object.fromEntries(Object.entries(values).map(([name, value]) => [name, String(value)]));
