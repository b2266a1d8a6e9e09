// The tarball from `npm pack`.
import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { launch } from '../command/command.js';
import { tempDir } from '../support/index.js';
import { doJobs } from './jobs.js';
import { inCheckout, newMachine } from './machine.js';

const folder = tempDir();
const tarball = join(folder, inCheckout(['npm', 'pack', '--silent', '--pack-destination', folder]).trim());

test('the tarball, with no Rust', async (t) => {
  const machine = newMachine({ hasRust: false });
  machine.sh(`npm install ${tarball}`);
  await doJobs(t, machine);
});

test('the tarball, installed globally with no install scripts', async () => {
  const machine = newMachine({ hasRust: false });
  machine.sh(`npm install --global --prefix . --ignore-scripts ${tarball}`);
  const command = join(machine.project, 'bin/oyster-browser');
  assert.match(machine.sh(`${command} doctor`), /took a screenshot/);
  assert.match(machine.sh(`${command} token`), /^[\w-]+\.[\w-]+\.[\w-]+$/);
});

test('a tarball from another platform runs no browser until its own advice is followed', async (t) => {
  const machine = newMachine({ hasRust: true });
  machine.sh(`npm install ${tarball}`);
  const dist = join(machine.project, 'node_modules/oyster-browser/dist');
  writeFileSync(join(dist, 'oyster-box.platform'), 'sunos-sparc');
  const env = { ...machine.env, OYSTER_STATE_DIR: tempDir() };
  let advice;
  for (const words of [['doctor'], ['mcp'], []]) {
    const { code, output } = await launch(t, [machine.command, ...words], {}, { env }).ended;
    assert.equal(code, 1);
    assert.match(output, /built for sunos-sparc/);
    advice = output;
  }

  rmSync(join(dist, 'oyster-box'));
  const CARGO_INSTALL_ROOT = tempDir();
  machine.sh(/cargo install .*/.exec(advice)[0].replace('$(mktemp -d)', '$CARGO_TARGET_DIR'), { CARGO_INSTALL_ROOT });
  const OYSTER_BOX_PATH = /OYSTER_BOX_PATH=(\S+)/.exec(advice)[1].replace('~/.cargo', CARGO_INSTALL_ROOT);
  await doJobs(t, machine, { OYSTER_STATE_DIR: env.OYSTER_STATE_DIR, OYSTER_BOX_PATH });
});
