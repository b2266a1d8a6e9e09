// The state folder: the objects' storage, the secret, and a file of ready tokens.
import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { Problem } from '../problem.js';

const SQLITE_BUSY = 5;

/**
 * Takes the folder for this process. The lock is the operating system's, so no crash leaves it stale.
 * @param {string} folder
 */
export function openState(folder) {
  let lock;
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    lock = new DatabaseSync(join(folder, 'lock'));
    lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
  } catch (error) {
    const { errcode, message } = /** @type {Error & {errcode?: number}} */ (error);
    throw new Problem(
      errcode === SQLITE_BUSY
        ? `Another copy is running on ${folder}. Stop it, or give this one its own OYSTER_STATE_DIR and PORT.`
        : `${folder} cannot be used (${message}). Set OYSTER_STATE_DIR to a folder that you can write.`,
    );
  }
  // The listener also keeps the lock from being collected.
  process.on('exit', () => lock.close());

  /**
   * @param {string} name
   * @param {string} text
   */
  function writePrivate(name, text) {
    const path = join(folder, name);
    rmSync(path, { force: true });
    writeFileSync(path, text, { mode: 0o600 });
    return path;
  }

  return {
    keptSecret() {
      const path = join(folder, 'secret');
      if (!existsSync(path)) writePrivate('secret', `${randomBytes(32).toString('hex')}\n`);
      return readFileSync(path, 'utf8').trim();
    },
    /** @param {Record<string, string>} variables None needs quoting. */
    writeEnv(variables) {
      const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${value}\n`);
      return writePrivate('env', lines.join(''));
    },
  };
}
