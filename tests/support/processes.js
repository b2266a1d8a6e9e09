// Temporary folders, and finding the processes that this one started.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { exitOnSignals } from '../../scripts/problem.js';

const root = mkdtempSync(join(tmpdir(), 'oyster-'));
process.on('exit', () => {
  try {
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    // A child that is on its way out is still writing there.
  }
});
exitOnSignals();

/** A new folder, removed when this process exits. */
export const tempDir = () => mkdtempSync(join(root, 'd'));

/** Every process that has not ended. */
export function processes() {
  const table = execFileSync('ps', ['-Aww', '-o', 'pid=,ppid=,rss=,stat=,args='], {
    encoding: 'utf8',
    maxBuffer: 64 << 20,
  });
  return table
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , state]) => !state.startsWith('Z'))
    .map(([pid, parent, rss, , ...args]) => ({
      pid: +pid,
      parent: +parent,
      bytes: +rss * 1024,
      command: args.join(' '),
    }));
}

/**
 * @param {number} pid
 * @returns {ReturnType<typeof processes>}
 */
export function descendants(pid, all = processes()) {
  return all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendants(child.pid, all)]);
}

/** @param {number} pid */
export const isRunning = (pid) => processes().some((found) => found.pid === pid);

/**
 * Kills a process, or a group if negative, unless it has already gone.
 * @param {number} pid
 */
export function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'ESRCH') throw error;
  }
}
