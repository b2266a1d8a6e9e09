// The order in which a person meets an element's children.

import { attribute, boxOf, childrenOf } from './dom.js';
import { CELL_ROLES, statedRole } from './roles.js';

const PLACED = /(^|[\s;])(top|left|transform|translate):/;

/** @type {(node: Node) => boolean} */
const isPlacedByScript = (node) =>
  node instanceof Element &&
  PLACED.test(attribute(node, 'style') ?? '') &&
  getComputedStyle(node).position === 'absolute';

/** @type {(node: Node) => boolean} */
const isDrawn = (node) => node instanceof Element || (node instanceof Text && /\S/.test(node.data));

/**
 * Grids and virtual lists move their rows and cells to sort or scroll them, and leave the markup's order as it was.
 * Anything else that is placed, such as the text of a PDF or a calendar, is best left in the order that it was given.
 * @param {Element} element
 */
export function inReadingOrder(element) {
  const children = childrenOf(element);
  if (children.length < 2 || children.some((child) => isDrawn(child) && !isPlacedByScript(child))) return children;
  const placed = children.flatMap((child) => (child instanceof Element ? [{ child, box: boxOf(child) }] : []));
  const first = placed[0]?.box;
  if (
    placed.every(({ child, box }) => statedRole(child) === 'row' || (box.x === first?.x && box.width === first.width))
  )
    return placed.sort((a, b) => a.box.y - b.box.y).map(({ child }) => child);
  if (!placed.every(({ child }) => CELL_ROLES.has(statedRole(child) ?? ''))) return children;
  const across = getComputedStyle(element).direction === 'rtl' ? -1 : 1;
  return placed.sort((a, b) => Math.round(a.box.y - b.box.y) || across * (a.box.x - b.box.x)).map(({ child }) => child);
}
