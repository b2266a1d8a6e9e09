// Each function makes sure of one tool, and does nothing when it is already there.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, ROOT } from '../paths.js';
import { Problem } from '../problem.js';
import { findChromium, requireChromium } from '../serve/chromium.js';
import { announce, ask, run } from './commands.js';

export const WASM_TARGET = 'wasm32-unknown-unknown';

export function ensureRust() {
  if (!ask(['cargo', '--version'])) throw new Problem('Building needs Rust. Install it from https://rustup.rs.');
}

export async function ensureWasmTarget() {
  if (existsSync(ask(['rustc', '--print', 'target-libdir', '--target', WASM_TARGET]) ?? '')) return;
  announce(`Adding Rust's ${WASM_TARGET} target`);
  await run(['rustup', 'target', 'add', WASM_TARGET]);
}

/** Gives the path of a wasm-bindgen whose version is the lock file's, as the two must match exactly. */
export async function ensureWasmBindgen() {
  const lock = readFileSync(join(ROOT, 'Cargo.lock'), 'utf8');
  const version = /name = "wasm-bindgen"\s+version = "(.+)"/.exec(lock)?.[1];
  const folder = join(CACHE, `wasm-bindgen-${version}`);
  const program = join(folder, 'bin/wasm-bindgen');
  if (!existsSync(program)) {
    announce(`Installing wasm-bindgen ${version}, which takes a few minutes, once`);
    const flags = ['--locked', '--debug', '--bin', 'wasm-bindgen', '--root', folder];
    await run(['cargo', 'install', `wasm-bindgen-cli@${version}`, ...flags]);
  }
  return program;
}

export async function ensureChromium() {
  if (!findChromium(process.env)) await offerPackage('chromium');
  requireChromium(process.env);
}

/** On Linux, the tests of real windows need a display. */
export async function ensureXvfb() {
  const isMissing = () => process.platform === 'linux' && !ask(['sh', '-c', 'command -v Xvfb']);
  if (isMissing()) await offerPackage('xvfb');
  if (isMissing()) throw new Problem('The tests need Xvfb. Install it with:\n  sudo apt-get install xvfb');
}

/**
 * Installs a Debian package, where that needs no password.
 * @param {string} name
 */
async function offerPackage(name) {
  if (process.getuid?.() !== 0 || !ask(['apt-get', '--version'])) return;
  announce(`Installing ${name}`);
  await run(['apt-get', 'update']);
  await run(['apt-get', 'install', '--yes', '--no-install-recommends', name], {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  });
}
