import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { ROOT } from '../paths.js';
import { Problem, STOP_SIGNALS } from '../problem.js';

/** Runs the command that follows it in a network that has nothing but its own loopback. */
export const OFFLINE = ['unshare', '--net', '--map-root-user', 'sh', '-ec', 'ip link set lo up; exec "$@"', 'sh'];

/** @param {string} what */
export function announce(what) {
  console.error(`==> ${what}`);
}

/**
 * Runs a command in the project's root with its output shown, and says whether it succeeded. A signal that would end
 * this process first ends the command, and all that it has started.
 * @param {string[]} words
 * @param {import('node:child_process').SpawnOptions} [options]
 */
export async function attempt([command, ...args], options) {
  const child = spawn(command, args, {
    cwd: ROOT,
    stdio: ['ignore', 'inherit', 'inherit'],
    detached: true,
    ...options,
  });
  /** @param {NodeJS.Signals} signal */
  function forward(signal) {
    child.prependListener('exit', () => process.exit(1));
    if (child.pid) process.kill(-child.pid, signal);
  }
  for (const signal of STOP_SIGNALS) process.on(signal, forward);
  try {
    return (await once(child, 'exit'))[0] === 0;
  } catch (error) {
    throw new Problem(`${command} could not be run (${error}). Is it installed and on PATH?`);
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, forward);
  }
}

/**
 * Like `attempt`, for a command that must succeed.
 * @param {string[]} words
 * @param {import('node:child_process').SpawnOptions} [options]
 */
export async function run(words, options) {
  if (!(await attempt(words, options))) throw new Problem(`\`${words.join(' ')}\` failed: see its output above.`);
}

/**
 * Runs every command, whatever becomes of the others, and names those that failed.
 * @param {string[][]} commands
 */
export async function runAll(commands) {
  const failed = [];
  for (const words of commands) {
    announce(words.join(' '));
    if (!(await attempt(words))) failed.push(words.join(' '));
  }
  if (failed.length > 0) throw new Problem(`These failed:\n  ${failed.join('\n  ')}`);
}

/**
 * What a command prints, or undefined if it is missing or fails.
 * @param {string[]} words
 */
export function ask([command, ...args]) {
  const { status, stdout } = spawnSync(command, args, { cwd: ROOT, encoding: 'utf8' });
  return status === 0 ? stdout.trim() : undefined;
}
