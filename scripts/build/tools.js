// Each function makes sure of one tool, and does nothing when it is already there.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, ROOT } from '../paths.js';
import { Problem } from '../problem.js';
import { findChromium, requireChromium } from '../serve/chromium.js';
import { announce, ask, run } from './commands.js';

export const WASM_TARGET = 'wasm32-unknown-unknown';
const SCHEMATHESIS_VERSION = '4.32.5';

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

/**
 * @param {string} program
 * @param {string} debianPackage
 */
export async function ensureSystemTool(program, debianPackage) {
  const isMissing = () => !ask(['sh', '-c', `command -v ${program}`]);
  if (isMissing()) await offerPackage(debianPackage);
  if (!isMissing()) return;
  throw new Problem(`The tests need ${program}. Install it with:\n  sudo apt-get install ${debianPackage}`);
}

/** Gives its path. It sends no telemetry. */
export async function ensureSchemathesis() {
  const folder = join(CACHE, `schemathesis-${SCHEMATHESIS_VERSION}`);
  const program = join(folder, 'bin/schemathesis');
  if (!existsSync(program)) {
    announce(`Installing schemathesis ${SCHEMATHESIS_VERSION}, once`);
    await run(['python3', '-m', 'venv', folder]);
    await run([join(folder, 'bin/pip'), 'install', '--quiet', `schemathesis==${SCHEMATHESIS_VERSION}`]);
  }
  return program;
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
