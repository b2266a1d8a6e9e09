// Each function makes sure of one tool, and does nothing when it is already there.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, ROOT } from '../paths.js';
import { Problem } from '../problem.js';
import { findChromium } from '../serve/chromium.js';
import { announce, ask, run } from './commands.js';

export const WASM_TARGET = 'wasm32-unknown-unknown';

export function ensureRust() {
  if (!ask(['cargo', '--version'])) throw new Problem('Building needs Rust. Install it from https://rustup.rs.');
}

export function ensureWasmTarget() {
  if (existsSync(ask(['rustc', '--print', 'target-libdir', '--target', WASM_TARGET]) ?? '')) return;
  announce(`Adding Rust's ${WASM_TARGET} target`);
  run(['rustup', 'target', 'add', WASM_TARGET]);
}

/** Gives the path of a wasm-bindgen whose version is the lock file's, as the two must match exactly. */
export function ensureWasmBindgen() {
  const lock = readFileSync(join(ROOT, 'Cargo.lock'), 'utf8');
  const version = /name = "wasm-bindgen"\s+version = "(.+)"/.exec(lock)?.[1];
  const folder = join(CACHE, `wasm-bindgen-${version}`);
  const program = join(folder, 'bin/wasm-bindgen');
  if (!existsSync(program)) {
    announce(`Installing wasm-bindgen ${version}, which takes a few minutes, once`);
    const flags = ['--locked', '--debug', '--bin', 'wasm-bindgen', '--root', folder];
    run(['cargo', 'install', `wasm-bindgen-cli@${version}`, ...flags]);
  }
  return program;
}

/** Where it cannot be installed, `requireChromium` tells the user how. */
export function offerChromium() {
  if (!findChromium(process.env)) offerPackage('chromium');
}

/** The tests of real windows need a display. */
export function offerXvfb() {
  if (!ask(['which', 'Xvfb'])) offerPackage('xvfb');
}

/**
 * Installs a Debian package, where that needs no password.
 * @param {string} name
 */
function offerPackage(name) {
  if (process.getuid?.() !== 0 || !ask(['apt-get', '--version'])) return;
  announce(`Installing ${name}`);
  run(['apt-get', 'update']);
  run(['apt-get', 'install', '--yes', '--no-install-recommends', name], {
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  });
}
