// Somebody else's machine: an empty project and home, Node, and perhaps no Rust.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { ROOT } from '../../scripts/paths.js';
import { chromiumLauncher, tempDir } from '../support/index.js';

/** Apart from the checkout's own, so that nothing is taken from it. Only compiled dependencies last between runs. */
export const CARGO_TARGET_DIR = join(ROOT, 'target/install');

/** Runs a command in the checkout, and gives what it prints. */
export const inCheckout = ([program, ...words]) =>
  execFileSync(program, words, { cwd: ROOT, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

export function newMachine({ hasRust }) {
  const [bin, project] = [tempDir(), tempDir()];
  symlinkSync(process.execPath, join(bin, 'node'));
  symlinkSync(process.env.npm_execpath, join(bin, 'npm'));
  writeFileSync(join(project, 'package.json'), '{"type": "module"}');

  const isKept = (folder) => !folder.includes('node_modules') && (hasRust || !existsSync(join(folder, 'cargo')));
  const { npm_config_cache, npm_config_userconfig } = process.env;
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|OYSTER_|INIT_CWD$)/.test(name))),
    npm_config_cache,
    npm_config_userconfig,
    PATH: [bin, ...process.env.PATH.split(delimiter).filter(isKept)].join(delimiter),
    // Rust lives in the real home.
    HOME: hasRust ? homedir() : tempDir(),
    CARGO_TARGET_DIR,
    CHROME_PATH: chromiumLauncher(),
    PORT: '0',
  };
  const sh = (script, more) =>
    execFileSync('sh', ['-ec', script], {
      cwd: project,
      env: { ...env, ...more },
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'inherit'],
    }).trim();
  assert.equal(sh('command -v cargo || true') !== '', hasRust);
  return { project, env, sh, command: join(project, 'node_modules/.bin/oyster-browser') };
}
