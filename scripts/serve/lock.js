import { DatabaseSync } from 'node:sqlite';

const SQLITE_BUSY = 5;
const READ = 'SELECT 1 FROM sqlite_schema';

/** One that was collected would let its lock go. @type {DatabaseSync[]} */
const opened = [];

/** A lock between processes, held until this one ends. It is the operating system's, so no crash leaves it stale. */
export class Lock {
  #database;

  /** @param {string} path */
  constructor(path) {
    this.#database = new DatabaseSync(path);
    opened.push(this.#database);
  }

  /** Takes it for this process alone, if it can within the time. @param {number} waitMs */
  take(waitMs) {
    return this.#attempt('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE', waitMs);
  }

  /** Holds it beside any others that share it. @param {number} waitMs */
  share(waitMs) {
    return this.#attempt(`BEGIN; ${READ}`, waitMs);
  }

  /** Whether another process has it alone. */
  isTaken() {
    return !this.#attempt(READ, 0);
  }

  /**
   * @param {string} sql
   * @param {number} waitMs
   */
  #attempt(sql, waitMs) {
    try {
      this.#database.exec(`PRAGMA busy_timeout = ${waitMs}; ${sql}`);
      return true;
    } catch (error) {
      if (/** @type {{errcode?: number}} */ (error).errcode === SQLITE_BUSY) return false;
      throw error;
    }
  }
}
