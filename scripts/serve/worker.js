// The built Worker in workerd. Miniflare starts workerd again if it dies.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { convertV4MiniflareOptions, Miniflare } from 'miniflare';
import { ROOT, WORKER_SCRIPT, WORKER_WASM } from '../paths.js';
import { Problem } from '../problem.js';
import { LOOPBACK } from './loopback.js';

export const WORKER_NAME = 'oyster-browser';

/** The same as wrangler.toml's. */
export const COMPATIBILITY = { compatibilityDate: '2026-12-25' };
export const OBJECTS = { LEASES: 'Lease', TEAMS: 'Team', GATE: 'Gate' };

/** Gives the path of the built Worker. */
export function requireWorker() {
  if (existsSync(WORKER_SCRIPT)) return WORKER_SCRIPT;
  throw new Problem(`The Worker has not been built. In ${ROOT}, run: npm run build`);
}

/**
 * @typedef {object} Extras For those who embed the Worker, as the tests do. All are miniflare's version 4 options.
 * @property {Record<string, unknown>} [worker] Laid over this Worker's options.
 * @property {Record<string, unknown>[]} [workers] Other Workers in the same workerd.
 * @property {Record<string, unknown>} [shared] Laid over the options that all share.
 */

/**
 * @param {import('./settings.js').Settings} settings
 * @param {{entryPort: number, directPort: number, log: (line: string) => void} & Extras} options
 */
export async function startWorker(settings, { entryPort, directPort, log, worker, workers = [], shared }) {
  /** @param {Record<string, string | undefined>} current */
  function optionsFor(current) {
    const main = {
      name: WORKER_NAME,
      ...COMPATIBILITY,
      modulesRoot: dirname(WORKER_SCRIPT),
      modules: [
        { type: 'ESModule', path: WORKER_SCRIPT },
        { type: 'CompiledWasm', path: WORKER_WASM },
      ],
      bindings: Object.fromEntries(
        Object.entries(current).filter(([name, value]) => value && name.startsWith('OYSTER_')),
      ),
      durableObjects: Object.fromEntries(
        Object.entries(OBJECTS).map(([binding, className]) => [binding, { className, useSQLite: true }]),
      ),
      browserRendering: current.OYSTER_PROVIDER === 'binding' ? { binding: 'BROWSER' } : undefined,
      // workerd's own socket spares each call the hop through miniflare's entry Worker.
      unsafeDirectSockets: [{ host: LOOPBACK, port: directPort }],
      ...worker,
    };
    return convertV4MiniflareOptions({
      host: LOOPBACK,
      port: entryPort,
      cf: false,
      telemetry: { enabled: false },
      resourcePersistencePath: join(settings.OYSTER_STATE_DIR, 'storage'),
      handleStructuredLogs: ({ message }) => log(message),
      workers: /** @type {any} */ ([main, ...workers]),
      ...shared,
    });
  }

  const miniflare = new Miniflare(optionsFor(settings));
  await miniflare.ready.catch(async (error) => {
    await miniflare.dispose().catch(() => {});
    throw error;
  });
  return {
    miniflare,
    /** Replaces workerd, as a deploy does. @param {Record<string, string | undefined>} changes */
    restart: (changes = {}) => miniflare.setOptions(optionsFor({ ...settings, ...changes })),
    stop: () => miniflare.dispose(),
  };
}
