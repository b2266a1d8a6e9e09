// The crate from `cargo package`, under a copy of examples/metered.
import assert from 'node:assert/strict';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { test } from 'node:test';
import { ensureWasmBindgen, ensureWasmTarget } from '../../scripts/build/tools.js';
import { manifestIn, ROOT } from '../../scripts/paths.js';
import { startDns, startSite, tempDir, until } from '../support/index.js';
import { wranglerDev } from '../support/wrangler.js';
import { CARGO_TARGET_DIR, inCheckout } from './machine.js';

function exampleOnCrate() {
  const folder = tempDir();
  const crate = `oyster-browser-${manifestIn(ROOT).version}`;
  // Building the example verifies it.
  inCheckout([
    'cargo',
    'package',
    '--package',
    'oyster-browser',
    '--allow-dirty',
    '--no-verify',
    '--target-dir',
    folder,
  ]);
  inCheckout(['tar', '-xf', join(folder, `package/${crate}.crate`), '-C', folder]);

  const example = join(folder, 'metered');
  cpSync(join(ROOT, 'examples/metered'), example, { recursive: true });
  const manifest = join(example, 'Cargo.toml');
  writeFileSync(manifest, readFileSync(manifest, 'utf8').replace('"../.."', `"../${crate}"`));
  // The version of wasm-bindgen must be that of its command.
  cpSync(join(folder, crate, 'Cargo.lock'), join(example, 'Cargo.lock'));
  return example;
}

test('a Rust Worker lends browsers through the crate, and its own meter bills and refuses', async (t) => {
  const [site, dns] = [await startSite(), await startDns()];
  t.after(() => [site, dns].forEach(({ stop }) => stop()));
  await ensureWasmTarget();
  const PATH = dirname(await ensureWasmBindgen()) + delimiter + process.env.PATH;
  const url = await wranglerDev(
    t,
    { OYSTER_ALLOW_PRIVATE: site.hosts[0], OYSTER_DOH_URL: dns.url },
    { cwd: exampleOnCrate(), env: { ...process.env, PATH, CARGO_TARGET_DIR } },
  );
  const send = (operation) => fetch(`${url}/acme`, { method: 'POST', body: JSON.stringify(operation) });
  const call = async (operation) => (await send(operation)).json();
  const page = site.page('<button onclick="this.textContent = `Pressed`">Press</button>');

  for (const count of [1, 2]) {
    const { leaseId } = await call({ kind: 'open', url: page });
    await call({ kind: 'click', leaseId, selector: 'button' });
    assert.match((await call({ kind: 'snapshot', leaseId })).tree, /button "Pressed"/);
    assert.match(await (await send({ kind: 'screenshot', leaseId })).text(), /^.PNG/);
    await call({ kind: 'close', leaseId });
    const bills = await until(async () => {
      const listed = await (await fetch(`${url}/acme`)).json();
      return listed.length === count && listed;
    });
    const { usedMs, maxMs } = bills.find(({ executionId }) => executionId === leaseId);
    assert.ok(usedMs > 0 && usedMs < maxMs);
  }
  assert.equal((await call({ kind: 'open', url: page })).error._tag, 'CloudBrowserCreditDenied');
});
