import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = dirname(dirname(fileURLToPath(import.meta.url)));

/** Tools that take minutes to install, shared by every checkout. */
export const CACHE = join(homedir(), '.cache/oyster-browser');

// What the build leaves, and all that serving needs.
export const WORKER_SCRIPT = join(ROOT, 'dist/worker/index.js');
export const WORKER_WASM = join(ROOT, 'dist/worker/oyster_browser_bg.wasm');
export const BOX_PROGRAM = join(ROOT, 'dist/oyster-box');
