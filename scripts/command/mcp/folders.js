// The folders that the user has named. A path is judged by where it really leads, after every link and `..`.
import { constants, realpathSync, statSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { expandHome } from '../../paths.js';
import { Problem } from '../../problem.js';

export class Folders {
  #stateFolder;

  /**
   * @param {string[]} named
   * @param {string} stateFolder It holds the secret, so it is out of reach even inside a named folder.
   */
  constructor(named, stateFolder) {
    this.#stateFolder = stateFolder;
    this.roots = named.map((name) => {
      // An empty word, as from a variable that is not set, would mean the current folder.
      const root = name.trim() && realPath(expandHome(name));
      if (!root || !statSync(root).isDirectory())
        throw new Problem(`"${name}" is not a folder. Make it, or name another.`);
      return root;
    });
  }

  /**
   * Opens a file for reading.
   * @param {string} path
   */
  async open(path) {
    const real = this.#permitted(realPath(this.#absolute(path)), `No file is at ${path}`);
    // Without O_NONBLOCK, opening a pipe would wait for a writer.
    const file = await open(real, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = await file.stat();
    if (stats.isFile()) return { file, bytes: stats.size };
    await file.close();
    throw new Problem(`${path} is not a plain file. Name a file.`);
  }

  /**
   * Writes a new file, and never replaces one. A file that does not arrive whole is removed.
   * @param {string} path
   * @param {() => Promise<import('node:stream').Readable>} contents Not called unless the file can be made.
   */
  async create(path, contents) {
    const wanted = this.#absolute(path);
    const parent = realPath(dirname(wanted));
    const real = this.#permitted(parent && join(parent, basename(wanted)), `No folder is there for ${path}`);
    // This flag refuses a link too, wherever it points.
    const file = await open(real, 'wx').catch((error) => {
      throw error.code === 'EEXIST' ? new Problem(`${path} exists, and is never replaced. Name a new file.`) : error;
    });
    const sink = file.createWriteStream();
    try {
      await pipeline(await contents(), sink);
      return { path: real, bytes: sink.bytesWritten };
    } catch (error) {
      sink.destroy();
      await rm(real);
      throw error;
    }
  }

  /** @param {string} path */
  #absolute(path) {
    if (this.roots.length > 0) return resolve(this.roots[0], expandHome(path));
    throw new Problem(
      'No `path` can be used. The user must first name a folder, as in: oyster-browser mcp ~/Downloads',
    );
  }

  /**
   * What is missing and what is outside get the same words, so that nothing is learnt of the rest of the disk.
   * @param {string | undefined} real
   * @param {string} refusal
   */
  #permitted(real, refusal) {
    const isOurs = real && isWithin(realPath(this.#stateFolder) ?? this.#stateFolder, real);
    if (real && !isOurs && this.roots.some((root) => isWithin(root, real))) return real;
    throw new Problem(`${refusal} within the folders that you may use: ${this.roots.join(', ')}`);
  }
}

/** @param {string} path */
function realPath(path) {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** @type {(folder: string, path: string) => boolean} */
const isWithin = (folder, path) => relative(folder, path).split(sep)[0] !== '..';
