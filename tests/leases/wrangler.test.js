// The committed wrangler.toml, with no account.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { fillBrowserCache } from '../../scripts/serve/binding.js';
import { ROOT } from '../../scripts/paths.js';
import { COMPATIBILITY, OBJECTS } from '../../scripts/serve/worker.js';
import {
  chromiumLauncher,
  connect,
  descendants,
  freePort,
  kill,
  startDns,
  startSite,
  tempDir,
  until,
} from '../support/index.js';
import { BUTTON, DESK, statesOf, treeOf } from './books.js';

Object.assign(process.env, {
  WRANGLER_SEND_METRICS: 'false',
  WRANGLER_SEND_ERROR_REPORTS: 'false',
  // The banner asks the registry for a newer version.
  WRANGLER_HIDE_BANNER: 'true',
  CLOUDFLARE_CF_FETCH_ENABLED: 'false',
  XDG_CONFIG_HOME: tempDir(),
  XDG_CACHE_HOME: fillBrowserCache(tempDir(), chromiumLauncher()),
});

function wrangler(t, args) {
  const child = spawn(process.execPath, ['node_modules/.bin/wrangler', ...args], {
    cwd: ROOT,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  t.after(() => child.exitCode === null && [child, ...descendants(child.pid)].forEach(({ pid }) => kill(pid)));
  child.output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (child.output += chunk));
  return child;
}

test('npm start runs the Worker as wrangler.toml describes it', async () => {
  const config = (await import('wrangler')).unstable_readConfig({ config: `${ROOT}/wrangler.toml` });
  assert.deepEqual([config.compatibility_date, config.compatibility_flags], [COMPATIBILITY.compatibilityDate, []]);
  assert.deepEqual(
    Object.fromEntries(config.durable_objects.bindings.map(({ name, class_name }) => [name, class_name])),
    OBJECTS,
  );
});

test('wrangler deploy --dry-run bundles the script and its WASM', async (t) => {
  const folder = tempDir();
  const child = wrangler(t, ['deploy', '--dry-run', '--outdir', folder]);
  assert.equal((await once(child, 'close'))[0], 0, child.output);
  assert.doesNotMatch(child.output, /WARNING/);
  for (const ending of ['index.js', '.wasm']) assert.ok(readdirSync(folder).some((file) => file.endsWith(ending)));
});

test('under wrangler dev, a lease is opened, driven and billed', async (t) => {
  const [site, dns] = [await startSite(), await startDns()];
  t.after(() => [site, dns].forEach(({ stop }) => stop()));
  const port = await freePort();
  const settings = { OYSTER_SECRET: 's'.repeat(32), OYSTER_ALLOW_PRIVATE: site.hosts[0], OYSTER_DOH_URL: dns.url };
  const variables = Object.entries(settings).flatMap(([name, value]) => ['--var', `${name}:${value}`]);
  const child = wrangler(t, [
    'dev',
    '--ip',
    '127.0.0.1',
    '--port',
    port,
    '--inspector-port',
    '0',
    '--persist-to',
    tempDir(),
    ...variables,
  ]);
  await until(() => child.output.includes('Ready on') || child.exitCode !== null, { timeoutMs: 600_000 });
  assert.equal(child.exitCode, null, child.output);

  const client = connect(`http://127.0.0.1:${port}`, settings.OYSTER_SECRET);
  const agent = client.agent();
  const lease = await agent.open(site.page(DESK));
  await lease.call({ kind: 'click', ...BUTTON });
  assert.match(await treeOf(lease), /Pressed 1/);
  await lease.close();
  assert.deepEqual(await statesOf(client, agent.teamId), ['settled']);
});
