// The order in which a person meets an element's children.

import { attribute, boxOf, childrenOf } from './dom.js';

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
 * @param {Element} element
 */
export function inReadingOrder(element) {
  const children = childrenOf(element);
  if (children.length < 2 || children.some((child) => isDrawn(child) && !isPlacedByScript(child))) return children;
  const across = getComputedStyle(element).direction === 'rtl' ? -1 : 1;
  return children
    .flatMap((child) => (child instanceof Element ? [{ child, box: boxOf(child) }] : []))
    .sort((a, b) => Math.round(a.box.top) - Math.round(b.box.top) || across * (a.box.left - b.box.left))
    .map(({ child }) => child);
}
