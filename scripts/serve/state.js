// The state folder: the objects' storage, the secret, and what other processes need in order to find the running copy.
import { createHmac, randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Problem } from '../problem.js';
import { Lock } from './lock.js';

/**
 * @import { Settings } from './settings.js'
 * @typedef {{url: string, inBackground: boolean, salt: string, digests: Record<string, string>}} Running
 */

/** Outlasts another process's look at the lock. */
const TAKING_MS = 1_000;
/** Outlasts the stopping of a copy that has shut its clients out. */
const ATTENDING_MS = 60_000;
/** These say where a copy is, and not what it does. */
const PLACES = ['PORT', 'OYSTER_STATE_DIR'];

export class State {
  #folder;
  /** Held by the copy that serves. */
  #serving;
  /** Shared by the MCP clients that use it. */
  #clients;

  /** @param {string} folder */
  constructor(folder) {
    this.#folder = folder;
    try {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      this.#serving = new Lock(join(folder, 'lock'));
      this.#clients = new Lock(join(folder, 'clients'));
    } catch (error) {
      const { message } = /** @type {Error} */ (error);
      throw new Problem(`${folder} cannot be used (${message}). Set OYSTER_STATE_DIR to a folder that you can write.`);
    }
  }

  /** Takes the folder for this process to serve from. */
  take() {
    if (!this.#serving.take(TAKING_MS)) {
      const { url, inBackground } = this.running() ?? {};
      const stop = inBackground ? 'Close the MCP clients that use it' : 'Stop it';
      throw new Problem(
        `Another copy is running on ${this.#folder}${url ? `, at ${url}` : ''}. ` +
          `${stop}, or give this one its own OYSTER_STATE_DIR and PORT.`,
      );
    }
    this.withdraw();
  }

  isTaken() {
    return this.#serving.isTaken();
  }

  /** Counts this process as a client until it ends. */
  attend() {
    if (!this.#clients.share(ATTENDING_MS)) throw new Problem(`The copy on ${this.#folder} is stuck. End it.`);
  }

  /** If there is no client, keeps new ones waiting until this process ends, and says so. */
  shutOut() {
    return this.#clients.take(0);
  }

  /**
   * Tells other processes that this one serves. Settings may be keys, so only their digests are written.
   * @param {string} url
   * @param {Settings} settings
   * @param {boolean} inBackground
   */
  announce(url, settings, inBackground) {
    const salt = randomBytes(16).toString('hex');
    this.#write('running', JSON.stringify({ url, inBackground, salt, digests: digestsOf(settings, salt) }));
  }

  withdraw() {
    rmSync(join(this.#folder, 'running'), { force: true });
  }

  /** @returns {Running | undefined} */
  running() {
    const text = this.isTaken() && this.#read('running');
    return text ? JSON.parse(text) : undefined;
  }

  /**
   * No setting of a client's may be ignored. It also gets none from another client, though it does from a copy that
   * the user started.
   * @param {Running} running
   * @param {Settings} settings
   */
  requireAgreement({ inBackground, salt, digests }, settings) {
    const wanted = digestsOf(settings, salt);
    const names = Object.keys({ ...wanted, ...(inBackground && digests) });
    const differing = names.filter((name) => wanted[name] !== digests[name]);
    if (differing.length === 0) return;
    throw new Problem(
      `The copy that is running on ${this.#folder} has another ${differing.join(' and ')}. ` +
        'Give this one the same, or its own OYSTER_STATE_DIR.',
    );
  }

  keptSecret() {
    const path = join(this.#folder, 'secret');
    if (!existsSync(path)) {
      const draft = this.#write(`secret.${process.pid}`, `${randomBytes(32).toString('hex')}\n`);
      try {
        // Unlike a rename, this cannot replace one that another process has just made.
        linkSync(draft, path);
      } catch (error) {
        if (!existsSync(path)) throw error;
      } finally {
        rmSync(draft);
      }
    }
    return readFileSync(path, 'utf8').trim();
  }

  /** The kept secret, unless a running copy would refuse what it signs. */
  secretInUse() {
    const secret = this.keptSecret();
    const running = this.running();
    if (!running || running.digests.OYSTER_SECRET === digestOf(secret, running.salt)) return secret;
    throw new Problem(`The copy that is running on ${this.#folder} was given an OYSTER_SECRET. Set the same one here.`);
  }

  /** @param {Record<string, string>} variables None needs quoting. */
  writeEnv(variables) {
    const lines = Object.entries(variables).map(([name, value]) => `export ${name}=${value}\n`);
    return this.#write('env', lines.join(''));
  }

  /** @param {string} name */
  #read(name) {
    try {
      return readFileSync(join(this.#folder, name), 'utf8');
    } catch (error) {
      if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'ENOENT') throw error;
    }
  }

  /**
   * In one step, and for this user alone.
   * @param {string} name
   * @param {string} text
   */
  #write(name, text) {
    const path = join(this.#folder, name);
    writeFileSync(`${path}.new`, text, { mode: 0o600 });
    renameSync(`${path}.new`, path);
    return path;
  }
}

/** @type {(value: string, salt: string) => string} */
const digestOf = (value, salt) => createHmac('sha256', salt).update(value).digest('hex');

/** @type {(settings: Settings, salt: string) => Record<string, string>} */
const digestsOf = (settings, salt) =>
  Object.fromEntries(
    Object.entries(settings)
      .filter(([name]) => !PLACES.includes(name))
      .map(([name, value]) => [name, digestOf(value, salt)]),
  );
