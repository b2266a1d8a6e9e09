import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';

/** @param {string} text */
export const tokens = (text) => countTokens(text, { disallowedSpecial: new Set() });

// Chinese and Japanese have no spaces, so each of their characters counts as a word.
const WORD = /[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]|[[\p{L}\p{N}]--[\p{sc=Han}\p{sc=Hira}\p{sc=Kana}]]+/gv;

/** @type {(text: string) => string[]} */
export const words = (text) =>
  text
    .replace(/\\[nrt]/g, ' ')
    .normalize('NFKC')
    .toLowerCase()
    .match(WORD) ?? [];

/**
 * How many of the `wanted` words are in `text`. A repeated word must be there as many times.
 * @param {string[]} wanted
 * @param {string} text
 */
export function wordsFound(wanted, text) {
  const unused = Map.groupBy(words(text), (word) => word);
  return wanted.filter((word) => unused.get(word)?.pop()).length;
}
