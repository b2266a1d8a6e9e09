import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));
export const DOCS = join(ROOT, 'docs');
export const PLATFORM = `${process.platform}-${process.arch}`;

/** Tools that take long to install, shared by every copy. */
export const CACHE = join(homedir(), '.cache/oyster-browser');

/** npm never packs the lock file. An installed package may be replaced at any time, so it holds no state. */
export const DEFAULT_STATE = join(existsSync(join(ROOT, 'package-lock.json')) ? ROOT : homedir(), '.oyster');

// What the build leaves, and all that serving needs.
export const WORKER_SCRIPT = join(ROOT, 'dist/worker/index.js');
export const WORKER_WASM = join(ROOT, 'dist/worker/oyster_browser_bg.wasm');
export const BOX_PROGRAM = join(ROOT, 'dist/oyster-box');
export const BOX_PLATFORM = join(ROOT, 'dist/oyster-box.platform');

/**
 * An MCP client's settings pass through no shell, which would do this.
 * @param {string} path
 */
export const expandHome = (path) => path.replace(/^~(?=\/|$)/, homedir);

/** @param {string} folder */
export function manifestIn(folder) {
  const path = join(folder, 'package.json');
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
}
