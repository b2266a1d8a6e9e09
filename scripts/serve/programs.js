import { accessSync, constants, statSync } from 'node:fs';

/** @param {string} path */
export function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** As one word of a shell's. @param {string} word */
export const quoted = (word) => `'${word.replaceAll("'", `'\\''`)}'`;
