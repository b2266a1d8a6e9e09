// Numbers for elements. Each number means one element for good.

/** @type {WeakMap<Element, number>} */
const numbers = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const numbered = new Map();
let lastNumber = 0;
let sweepAt = 10_000;

/** @param {Element} element */
export function numberOf(element) {
  const known = numbers.get(element);
  if (known) return known;
  if (numbered.size >= sweepAt) {
    for (const [number, weak] of numbered) if (!weak.deref()) numbered.delete(number);
    sweepAt += numbered.size;
  }
  numbers.set(element, ++lastNumber);
  numbered.set(lastNumber, new WeakRef(element));
  return lastNumber;
}

/** Stands for the one match of the latest selector, here and in resolve.rs. No element's own number gets this far. */
const ALIAS = 2 ** 32 - 1;

/** @param {Element | undefined} element */
export function setAlias(element) {
  if (element) numbered.set(ALIAS, new WeakRef(element));
  else numbered.delete(ALIAS);
}

/** What is in the way of a call. It is thrown, and becomes the call's answer. */
export class Hindrance {
  /**
   * @param {'stale' | 'hidden' | 'backing' | 'outOfView' | 'moving' | 'disabled' | 'readOnly' | 'covered'
   *   | 'unfocusable'} why
   * @param {import('./things.js').Thing} [by]
   */
  constructor(why, by) {
    this.why = why;
    this.by = by;
  }
}

/** @param {number} number */
export function elementOf(number) {
  const element = numbered.get(number)?.deref();
  if (!element || !isInDocument(element)) throw new Hindrance('stale');
  return element;
}

/** @type {(element: Element) => boolean} */
export const isInDocument = (element) => Node.prototype.getRootNode.call(element, { composed: true }) === document;
