// The committed wrangler.toml, with no account.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { ROOT } from '../../scripts/paths.js';
import { COMPATIBILITY, OBJECTS } from '../../scripts/serve/worker.js';
import { connect, startDns, startSite, tempDir } from '../support/index.js';
import { wrangler, wranglerDev } from '../support/wrangler.js';
import { BUTTON, DESK, statesOf, treeOf } from './books.js';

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
  const settings = { OYSTER_SECRET: 's'.repeat(32), OYSTER_ALLOW_PRIVATE: site.hosts[0], OYSTER_DOH_URL: dns.url };
  const client = connect(await wranglerDev(t, settings), settings.OYSTER_SECRET);
  const agent = client.agent();
  const lease = await agent.open(site.page(DESK));
  await lease.call({ kind: 'click', ...BUTTON });
  assert.match(await treeOf(lease), /Pressed 1/);
  await lease.close();
  assert.deepEqual(await statesOf(client, agent.teamId), ['settled']);
});
