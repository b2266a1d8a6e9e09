// The list of facts that a look gives, in reading order.

import { singleSpaced } from './dom.js';
import { CUT } from './things.js';

/**
 * @typedef {import('./things.js').Thing} Thing
 * @typedef {'break' | 'cell' | {text: string} | {verbatim: string} | {thing: Thing} | {frame: Thing}
 *   | {tag: [string, string[][]?]} | {heading: number} | {item: {depth: number, number?: number}}} Piece
 */

/** A piece counts for its text, and this much more. */
const PIECE_WEIGHT = 30;

/**
 * At most what a text takes in UTF-8, or in JSON if it has control characters.
 * @type {(text: string) => number}
 */
export const bytesOf = (text) =>
  /[^ -~\n]/.test(text) ? 3 * text.length - 2 * text.replace(/[^ -~\n]+/g, '').length : text.length;

/** @type {(text: string, room: number) => string} */
export const fitting = (text, room) =>
  3 * text.length <= room || bytesOf(text) <= room ? text : text.slice(0, Math.max(0, room / 3));

export class Pieces {
  /** @type {Piece[]} */
  list = [];
  weight = 0;
  /** In a table's row, blocks share one line. */
  inRow = false;
  #text = '';

  /** @param {number} room The weight past which nothing more is read. */
  constructor(room) {
    this.room = room;
  }

  get isFull() {
    return this.weight > this.room;
  }

  get isAtLineStart() {
    return !this.#text && this.list.at(-1) === 'break';
  }

  /** @param {string} text */
  write(text) {
    // Most often, the white space between two blocks.
    if (text === ' ' && this.isAtLineStart) return;
    this.#text += fitting(text, this.room - this.weight);
    this.weight += bytesOf(text);
  }

  /** @param {Piece} piece */
  add(piece) {
    this.mark();
    this.list.push(piece);
    const thing = typeof piece === 'object' && ('thing' in piece ? piece.thing : 'frame' in piece && piece.frame);
    this.weight += PIECE_WEIGHT + (thing ? bytesOf(thing.name + (thing.value ?? '') + (thing.options ?? '')) : 0);
  }

  endLine() {
    if (this.inRow) return this.write(' ');
    this.mark();
    if (this.list.at(-1) !== 'break') this.list.push('break');
  }

  /** Unlike the edge of a box, a `<br>` can make an empty line, which an editor's value must keep. */
  breakLine() {
    if (this.isAtLineStart && !this.inRow) this.add({ verbatim: '' });
    this.endLine();
  }

  /** Where the next piece will go. */
  mark() {
    if (this.#text) {
      const text = singleSpaced(this.#text);
      this.#text = '';
      if (text === ' ' && this.list.at(-1) === 'break') return this.list.length;
      this.list.push({ text });
      this.weight += PIECE_WEIGHT;
    }
    return this.list.length;
  }

  /**
   * Removes and returns what came since a mark.
   * @param {number} start
   */
  takeFrom(start) {
    this.mark();
    return this.list.splice(start);
  }

  /** @param {Piece[]} pieces */
  putBack(pieces) {
    for (const piece of pieces) this.list.push(piece);
  }
}

/** @type {(piece: Piece) => boolean} */
export const isActionable = (piece) =>
  typeof piece === 'object' && ('frame' in piece || ('thing' in piece && piece.thing.n !== undefined));

/** @type {(piece: Piece) => boolean} */
export const isNamedControl = (piece) =>
  typeof piece === 'object' && 'thing' in piece && piece.thing.n !== undefined && piece.thing.name !== '';

/** @type {(piece: Piece) => piece is {heading: number}} */
export const isHeading = (piece) => typeof piece === 'object' && 'heading' in piece;

/**
 * The words among some pieces, less those of controls.
 * @param {Piece[]} pieces
 */
export function wordsOf(pieces) {
  let words = '';
  for (const piece of pieces) {
    if (typeof piece === 'string') words += piece === 'break' ? '\n' : ' ';
    else if ('text' in piece) words += piece.text;
    else if ('verbatim' in piece) words += piece.verbatim;
    else if ('thing' in piece) words += piece.thing.n === undefined ? ` ${piece.thing.name} ` : ' ';
  }
  return words.trim();
}

/** @type {(text: string) => string} */
const essence = (text) => text.replace(/[^\p{L}\p{N}]+/gu, '');

/**
 * Whether a name says all that the words do, so that they need not be shown twice.
 * @type {(name: string, words: string) => boolean}
 */
export function covers(name, words) {
  if (name === words) return true;
  const whole = essence(name.split(CUT, 1)[0] ?? '');
  return words.split(/\s+/).every((word) => whole.includes(essence(word)));
}
