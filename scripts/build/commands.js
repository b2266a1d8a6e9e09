import { spawnSync } from 'node:child_process';
import { ROOT } from '../paths.js';
import { Problem } from '../problem.js';

/** @param {string} what */
export function announce(what) {
  console.error(`==> ${what}`);
}

/**
 * Runs a command in the project's root with its output shown, and says whether it succeeded.
 * @param {string[]} words
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function attempt([command, ...args], options) {
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: 'inherit', ...options });
  if (error) throw new Problem(`${command} could not be run (${error.message}). Is it installed and on PATH?`);
  return status === 0;
}

/**
 * Like `attempt`, for a command that must succeed.
 * @param {string[]} words
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function run(words, options) {
  if (!attempt(words, options)) throw new Problem(`\`${words.join(' ')}\` failed: see its output above.`);
}

/**
 * What a command prints, or undefined if it is missing or fails.
 * @param {string[]} words
 */
export function ask([command, ...args]) {
  const { status, stdout } = spawnSync(command, args, { cwd: ROOT, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}
