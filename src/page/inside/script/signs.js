// What a page shows by drawing it, with no words, on something that is no control.

import { attribute, plain } from './dom.js';
import { nameOf } from './names.js';
import { setOf } from './roles.js';
import { shorten } from './things.js';

/** @typedef {import('./things.js').Thing} Thing */

const MAX_CHARS = 200;
const GAUGES = new Map([
  ['progress', 'progressbar'],
  ['progressbar', 'progressbar'],
  ['meter', 'meter'],
]);
const TABLE_PARTS = new Map([
  ...['tr', 'row'].map((part) => /** @type {const} */ ([part, 'row'])),
  ...['td', 'cell', 'gridcell', 'rowheader'].map((part) => /** @type {const} */ ([part, 'cell'])),
  ...['th', 'columnheader'].map((part) => /** @type {const} */ ([part, 'column'])),
]);
const SORTS = setOf('ascending descending');

/**
 * @param {Element} element
 * @param {string} kind Its stated role, or else its tag.
 * @returns {Thing | undefined}
 */
export function signOf(element, kind) {
  const gauge = GAUGES.get(kind);
  if (gauge) return { role: gauge, name: shorten(nameOf(element, ''), MAX_CHARS), value: readingOf(element) };
  if (kind === 'status') return isSpinner(element) ? { role: 'progressbar', name: '' } : undefined;
  const part = TABLE_PARTS.get(kind);
  const state = part && stateOfPart(element);
  return part && state ? { role: part, name: '', state: [state] } : undefined;
}

/** @param {Element} gauge */
function readingOf(gauge) {
  const spoken = attribute(gauge, 'aria-valuetext');
  if (spoken) return shorten(spoken, MAX_CHARS);
  /** @type {(name: string, otherwise: number) => number} */
  const stated = (name, otherwise) => parseFloat(attribute(gauge, `aria-value${name}`) ?? String(otherwise));
  let share = (stated('now', NaN) - stated('min', 0)) / (stated('max', 100) - stated('min', 0));
  if (gauge instanceof HTMLProgressElement) share = gauge.position;
  if (gauge instanceof HTMLMeterElement) share = (gauge.value - gauge.min) / (gauge.max - gauge.min);
  return share >= 0 && share <= 1 ? `${Math.floor(share * 100 + 1e-6)}%` : undefined;
}

/** @type {(element: Element) => boolean} */
const isSpinner = (element) => plain(element).getAnimations({ subtree: true }).some(turnsForEver);

/** @type {(animation: Animation) => boolean} */
const turnsForEver = ({ effect }) =>
  effect instanceof KeyframeEffect &&
  effect.getComputedTiming().endTime === Infinity &&
  effect.getKeyframes().some(({ rotate, transform }) => rotate || /rotate/.test(String(transform)));

/** @param {Element} part */
function stateOfPart(part) {
  if (!plain(part).hasAttributes()) return undefined;
  const sort = attribute(part, 'aria-sort') ?? '';
  if (SORTS.has(sort)) return sort;
  if (attribute(part, 'aria-checked') === 'true') return 'checked';
  return attribute(part, 'aria-selected') === 'true' ? 'selected' : undefined;
}
