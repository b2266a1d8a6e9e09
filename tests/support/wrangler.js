// Wrangler with no account, no telemetry, and a Chromium that reaches only loopback.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.js';
import { fillBrowserCache } from '../../scripts/serve/binding.js';
import { freePort, LOOPBACK } from '../../scripts/serve/loopback.js';
import { chromiumLauncher } from './chromium.js';
import { descendants, kill, tempDir } from './processes.js';
import { until } from './wait.js';

Object.assign(process.env, {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  // The banner asks the registry for a newer version.
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  XDG_CONFIG_HOME: tempDir(),
  XDG_CACHE_HOME: fillBrowserCache(tempDir(), chromiumLauncher()),
});

export function wrangler(t, args, options) {
  const program = join(ROOT, 'node_modules/.bin/wrangler');
  const child = spawn(process.execPath, [program, ...args], {
    cwd: ROOT,
    stdio: ['ignore', 'pipe', 'pipe'],
    ...options,
  });
  t.after(() => child.exitCode === null && [child, ...descendants(child.pid)].forEach(({ pid }) => kill(pid)));
  child.output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (child.output += chunk));
  return child;
}

/** Gives the Worker's URL, once it has been built and serves. */
export async function wranglerDev(t, settings, options) {
  const port = await freePort();
  const variables = Object.entries(settings).flatMap(([name, value]) => ['--var', `${name}:${value}`]);
  const place = ['--ip', LOOPBACK, '--port', port, '--inspector-port', '0', '--persist-to', tempDir()];
  const child = wrangler(t, ['dev', ...place, ...variables], options);
  await until(() => child.output.includes('Ready on') || child.exitCode !== null, { timeoutMs: 1_800_000 });
  assert.equal(child.exitCode, null, child.output);
  return `http://${LOOPBACK}:${port}`;
}
