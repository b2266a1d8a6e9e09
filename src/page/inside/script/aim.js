// Finding a point at which the pointer really hits an element.

import { attribute, boxOf, childrenOf, elementAt, focusedElement, lineage, plain, rootOf } from './dom.js';
import { labelsOf } from './names.js';
import { Hindrance } from './refs.js';
import { controlRole, isPickerInput } from './roles.js';
import { describe, isDisabled } from './things.js';
import { listening } from './unseen.js';

/** @typedef {{x: number, y: number}} Point */

/** @type {ScrollLogicalPosition[]} */
const ALIGNMENTS = ['center', 'end', 'start'];
const FRACTIONS = [0.5, 0.2, 0.8, 0.05, 0.95];
const MAX_BOXES = 8;
const MAX_SHELL_PX = 64;
const LAYERS = /^(listbox|menu|dialog|alertdialog)$/;
const GEOMETRY = /transform|translate|scale|rotate|top|left|right|bottom|inset|margin|width|height/i;

/**
 * Where an element is drawn: a box for each line, or else the boxes of what it holds.
 * @param {Element} element
 * @returns {DOMRect[]}
 */
function boxesOf(element) {
  if (element instanceof HTMLAreaElement) return areaBoxes(element);
  const own = [...plain(element).getClientRects()].filter(({ width, height }) => width > 0 && height > 0);
  if (own.length > 0) return own.slice(0, MAX_BOXES);
  const boxes = childrenOf(element)
    .slice(0, MAX_BOXES)
    .flatMap((child) => {
      if (child instanceof Element) return boxesOf(child);
      const range = new Range();
      range.selectNodeContents(child);
      return [...range.getClientRects()].filter(({ width }) => width > 0);
    });
  return boxes.slice(0, MAX_BOXES);
}

/** @type {(area: HTMLAreaElement) => Element | null} */
const imageOf = (area) => rootOf(area).querySelector(`img[usemap="#${CSS.escape(area.closest('map')?.name ?? '')}"]`);

/** @param {HTMLAreaElement} area */
function areaBoxes(area) {
  const image = imageOf(area)?.getBoundingClientRect();
  const numbers = area.coords.split(/[\s,]+/).map(Number);
  const [x = 0, y = 0, radius = 0] = numbers;
  if (!image || numbers.length < 3) return image ? [image] : [];
  const corners = numbers.length === 3 ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const [xs = [], ys = []] = [0, 1].map((axis) => corners.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top)];
}

/**
 * Points of the boxes that are in the viewport, middles first.
 * @param {DOMRect[]} boxes
 * @returns {Generator<Point>}
 */
function* pointsOf(boxes) {
  for (const down of FRACTIONS) {
    for (const across of FRACTIONS) {
      for (const box of boxes) {
        const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
        const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
        // Events carry whole pixels.
        if (width >= 1 && height >= 1)
          yield { x: Math.floor(left + width * across), y: Math.floor(top + height * down) };
      }
    }
  }
}

/**
 * The select that is drawn around an input, and takes its clicks.
 * @param {Element} element
 */
function shellOf(element) {
  const shell = isPickerInput(element) ? lineage(element)[2] : undefined;
  const isShut = shell && getComputedStyle(element).pointerEvents === 'none';
  return shell && !isShut && boxOf(shell).height <= MAX_SHELL_PX ? shell : undefined;
}

/**
 * It shows a select's choice or its placeholder: it is no overlay, and has no use for a click of its own.
 * @type {(part: Element, shell: Element) => boolean}
 */
function isPlainPart(part, shell) {
  const { position, cursor, backgroundColor } = getComputedStyle(part);
  const takesClicks = controlRole(part) || listening.has(part) || attribute(part, 'onclick') !== null;
  const isLaidOver = /absolute|fixed/.test(position) && !(cursor === 'pointer' && backgroundColor.endsWith(', 0)'));
  return !takesClicks && !isLaidOver && cursor === getComputedStyle(shell).cursor;
}

/**
 * How a pointer on `hit` reaches `element`: directly, by way of another control inside it, or not at all.
 * @param {Element | null} hit
 * @param {Element} element
 */
export function reach(hit, element) {
  const path = lineage(hit);
  const shell = shellOf(element);
  const index = path.findIndex(
    (each, depth) =>
      each === element ||
      (each === shell && path.slice(0, depth).every((part) => isPlainPart(part, shell))) ||
      (each instanceof HTMLLabelElement && each.control === element),
  );
  if (index < 0) return undefined;
  return path.slice(0, index).some(controlRole) ? 'indirect' : 'direct';
}

/** @type {(element: Element, block: ScrollLogicalPosition) => void} */
export function scrollTo(element, block) {
  let boxed = (element instanceof HTMLAreaElement && imageOf(element)) || element;
  if (plain(boxed).getClientRects().length === 0) boxed = plain(boxed).firstElementChild ?? boxed;
  plain(boxed).scrollIntoView({ block, inline: 'center', behavior: 'instant' });
}

/**
 * The element and its stand-ins, where they are drawn. A label takes the clicks of a control that is out of sight.
 * @param {Element} element
 */
export function facesOf(element) {
  const drawnAround = shellOf(element) ? lineage(element).slice(1, 2) : [];
  const faces = [element, ...drawnAround, ...labelsOf(element)].filter(
    (face) => getComputedStyle(face).visibility === 'visible' && boxesOf(face).length > 0,
  );
  if (faces.length === 0) throw new Hindrance('hidden');
  return faces;
}

/**
 * @param {Element} element
 * @param {Element} face
 * @returns {{point?: Point, cover?: Element}}
 */
function search(element, face) {
  let cover, point;
  for (const each of pointsOf(boxesOf(face))) {
    const hit = elementAt(each.x, each.y);
    const way = reach(hit, element);
    if (way === 'direct') return { point: each };
    // A link in a label does not work the label's control.
    if (way && face === element) point ??= each;
    else cover ??= hit ?? undefined;
  }
  return { point, cover };
}

/**
 * Scrolls as needed to find a point on an element, or else what covers it.
 * @param {Element} element
 * @returns {{point?: Point, cover?: Element, scrolled: boolean}}
 */
export function locate(element) {
  // Most are in plain view, and to find their labels is to search the document.
  const inView = getComputedStyle(element).visibility === 'visible' && search(element, element).point;
  if (inView) return { point: inView, scrolled: false };
  const faces = facesOf(element);
  let cover;
  for (const block of [undefined, ...ALIGNMENTS]) {
    for (const face of faces) {
      if (block) scrollTo(face, block);
      const found = search(element, face);
      if (found.point) return { point: found.point, scrolled: Boolean(block) };
      if (block) cover ??= found.cover;
    }
  }
  return { cover, scrolled: true };
}

/**
 * The dialog, banner or overlay that a covering element is part of.
 * @type {(cover: Element, element: Element) => Element | undefined}
 */
export function overlayOf(cover, element) {
  const shared = new Set(lineage(element));
  return lineage(cover).findLast((each) => !shared.has(each) && getComputedStyle(each).position === 'fixed');
}

/**
 * As a slide that its carousel has moved aside is. Whatever is seen in its place does not cover it.
 * @param {Element} element
 */
function isClippedAway(element) {
  const box = boxOf(element);
  if (box.width === 0 || lineage(element).some((each) => getComputedStyle(each).position === 'fixed')) return false;
  return lineage(element)
    .slice(1, -2)
    .some((each) => {
      const { left, right, width } = boxOf(each);
      return width > 0 && getComputedStyle(each).overflowX !== 'visible' && (box.right <= left || box.left >= right);
    });
}

/** @type {(cover: Element | null | undefined, element: Element) => Hindrance} */
export function coveredBy(cover, element) {
  const path = lineage(element);
  if (isClippedAway(shellOf(element) ?? element)) return new Hindrance('outOfView');
  if (cover && !path.includes(cover)) return new Hindrance('covered', describe(overlayOf(cover, element) ?? cover));
  if (document.body && getComputedStyle(document.body).pointerEvents === 'none') {
    // So a page shuts out all but an open list, menu or dialog.
    const open = lineage(focusedElement()).findLast((each) => LAYERS.test(attribute(each, 'role') ?? ''));
    if (open && !path.includes(open)) return new Hindrance('covered', describe(open));
  }
  // The pointer fell through to what lies behind it.
  const isShut =
    getComputedStyle(element).pointerEvents === 'none' || path.some((each) => attribute(each, 'inert') !== null);
  if (cover && isShut) return new Hindrance('disabled');
  return cover && cover !== path.at(-1) ? new Hindrance('covered', describe(cover)) : new Hindrance('outOfView');
}

/** @type {(animation: Animation, properties: RegExp) => boolean} */
export function isPassing({ effect, playState }, properties) {
  if (playState !== 'running' || !(effect instanceof KeyframeEffect)) return false;
  const { endTime } = effect.getComputedTiming();
  if (typeof endTime !== 'number' || !Number.isFinite(endTime)) return false;
  return effect
    .getKeyframes()
    .some((frame) => Object.keys(frame).some((key) => properties.test(key) && !/color/i.test(key)));
}

/** Ends after the page has been drawn anew. */
export const nextFrames = () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));

/**
 * @param {Element} element
 * @param {boolean} enabled Whether it has to be.
 * @param {number} reveal Above 0, it is scrolled to even if its own frame shows it, and each time to another place.
 */
export function aim(element, enabled, reveal) {
  const control = (element instanceof HTMLLabelElement && element.control) || element;
  if (enabled && isDisabled(control)) throw new Hindrance('disabled');
  if (reveal > 0) scrollTo(facesOf(element)[0] ?? element, ALIGNMENTS[(reveal - 1) % ALIGNMENTS.length] ?? 'center');
  const path = lineage(element);
  if (
    path.some((each) =>
      plain(each)
        .getAnimations()
        .some((animation) => isPassing(animation, GEOMETRY)),
    )
  ) {
    throw new Hindrance('moving');
  }
  const { point, cover, scrolled } = locate(element);
  if (!point) throw coveredBy(cover, element);
  // A script can only move it by way of a style attribute, so most elements need no watching.
  const mayMove = path.some((each) =>
    /(^|[\s;])(transform|translate|top|left|margin-\w+):/.test(attribute(each, 'style') ?? ''),
  );
  return { point, scrolled, mayMove };
}

/**
 * Where an element is, once the page has been drawn anew, compared with where it was.
 * @param {Element} element
 */
export async function staysStill(element) {
  const before = boxOf(element);
  await nextFrames();
  const after = boxOf(element);
  return Math.abs(after.x - before.x) < 1 && Math.abs(after.y - before.y) < 1;
}

/**
 * How far the scrolling of all that holds an element has moved it.
 * @param {Element} element
 * @returns {Point}
 */
export function scrolledBy(element) {
  const path = lineage(element);
  const pinned = path.find((each) => /fixed|sticky/.test(getComputedStyle(each).position));
  // Only its box tells whether, and on which axis, such an element moves with the page.
  const { x, y } = pinned ? boxOf(pinned) : { x: 0, y: 0 };
  return path
    .slice(1, pinned && path.indexOf(pinned) + 1)
    .reduce((sum, each) => ({ x: sum.x + plain(each).scrollLeft, y: sum.y + plain(each).scrollTop }), { x: -x, y: -y });
}

/**
 * Where a frame's viewport lies in this one, and how much it is scaled.
 * @param {Element} frame
 */
export function frameOrigin(frame) {
  const box = boxOf(frame);
  const style = getComputedStyle(frame);
  const scale = frame instanceof HTMLElement && frame.offsetWidth > 0 ? box.width / frame.offsetWidth : 1;
  const x = box.x + (frame.clientLeft + parseFloat(style.paddingLeft)) * scale;
  return { x, y: box.y + (frame.clientTop + parseFloat(style.paddingTop)) * scale, scale };
}

/**
 * Turns a point of a frame into one of this document, which must not cover it.
 * @type {(frame: Element, inner: Point) => Point}
 */
export function aimThrough(frame, inner) {
  const { x, y, scale } = frameOrigin(frame);
  const point = { x: x + inner.x * scale, y: y + inner.y * scale };
  const hit = elementAt(point.x, point.y);
  if (hit !== frame) throw coveredBy(hit, frame);
  return point;
}

/**
 * An element's box, scrolled into view if it is not wholly there.
 * @type {(element: Element, always: boolean) => Point & {width: number, height: number}}
 */
export function bringIntoView(element, always) {
  const [face = element] = facesOf(element);
  const before = boxOf(face);
  const hit = elementAt(before.x + before.width / 2, before.y + before.height / 2);
  const fits = before.top >= 0 && before.left >= 0 && before.bottom <= innerHeight && before.right <= innerWidth;
  if (always || !fits || !reach(hit, element))
    plain(face).scrollIntoView({ block: always ? 'center' : 'nearest', inline: 'nearest', behavior: 'instant' });
  const { x, y, width, height } = boxOf(face);
  return { x, y, width, height };
}
