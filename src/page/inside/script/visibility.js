// What a person can see. A veil is a set of the ways in which an element and its content are out of sight.

import { attribute, boxOf, lineage, plain, tagOf } from './dom.js';

/** Transparent. Its controls still take clicks, as styled checkboxes and buttons that show on hover do. */
export const FADED = 1;
/** In a box with no room, which positioned content escapes. */
const FOLDED = 2;
/** Clipped away or moved off the page, which only fixed content escapes. */
const CLIPPED = 4;
/** Not rendered at all. */
export const ABSENT = 8;

const FAR_OFF_PX = -999;
const MIN_OPACITY = 0.05;
const EMPTY_CLIP = /^rect\([01]px, [01]px, [01]px, [01]px\)$/;
const EMPTY_CLIP_PATH = /^(inset\((50|100)%\)|circle\(0)/;
const CARRIERS = 'select, textarea, input:not([type]), input[type=text], input[aria-hidden=true]';
const NEVER_RENDERED = new Set(['noscript', 'script', 'style', 'title', 'desc', 'defs', 'symbol', 'metadata']);

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {string} display
 * @param {number} inherited The parent's veil.
 */
export function veilOf(element, style, display, inherited) {
  if (display === 'none' || NEVER_RENDERED.has(tagOf(element))) return ABSENT;
  if (display === 'contents') return inherited;
  let veil = inherited;
  const { position } = style;
  if (position === 'absolute' || position === 'fixed') {
    veil &= position === 'fixed' ? FADED : ~FOLDED;
    if (isPutAway(element, style, position)) veil |= CLIPPED;
  } else if (position === 'relative' && parseFloat(style.left) <= FAR_OFF_PX && isPutAway(element, style, position)) {
    veil |= CLIPPED;
  }
  if (Number(style.opacity) < MIN_OPACITY && !isAboutToShow(element, style)) veil |= FADED;
  if (display === 'inline') return veil;
  if (style.contentVisibility === 'hidden') return ABSENT;
  if (EMPTY_CLIP_PATH.test(style.clipPath) || style.transform.startsWith('matrix(0, 0, 0, 0')) veil |= CLIPPED;
  if (style.overflow !== 'visible' && hasNoRoom(element, style)) veil |= position === 'static' ? FOLDED : CLIPPED;
  return veil;
}

/**
 * The veil that an element's ancestors put on it.
 * @param {Element} element
 */
export function veilAbove(element) {
  let veil = 0;
  for (const ancestor of lineage(element).slice(1).toReversed()) {
    const style = getComputedStyle(ancestor);
    veil = veilOf(ancestor, style, style.display, veil);
    if (veil === ABSENT) break;
  }
  return veil;
}

/** @param {Element} element */
export function isVisible(element) {
  const style = getComputedStyle(element);
  if (style.visibility !== 'visible') return false;
  if (style.display !== 'contents' && !plain(element).checkVisibility()) return false;
  const above = veilAbove(element);
  return above !== ABSENT && veilOf(element, style, style.display, above) === 0;
}

/**
 * A field that only carries the value of a widget. Neither the pointer nor Tab reaches it, and the widget would not
 * notice a change to it.
 * @param {Element} element
 */
export function isBacking(element) {
  if (attribute(element, 'tabindex') !== '-1' || !plain(element).matches(CARRIERS)) return false;
  const style = getComputedStyle(element);
  const veil = veilOf(element, style, style.display, 0);
  return veil > FADED || (veil === FADED && style.pointerEvents === 'none');
}

/**
 * Whether an element's own text can be read.
 * @type {(element: Element, style: CSSStyleDeclaration, veil: number) => boolean}
 */
export function showsText(element, style, veil) {
  if (veil !== 0 || style.visibility !== 'visible' || parseFloat(style.fontSize) <= 1) return false;
  if (parseFloat(style.textIndent) <= FAR_OFF_PX) return false;
  // Text with no colour of its own may be filled with a background.
  return (
    !/^rgba\(.*, 0\)$/.test(style.color) ||
    lineage(element).some((each) => getComputedStyle(each).backgroundClip.includes('text'))
  );
}

/** @type {(box: DOMRect) => boolean} */
const isOutsideViewport = (box) =>
  box.right <= 0 || box.bottom <= 0 || box.left >= innerWidth || box.top >= innerHeight;

/** @type {(element: Element, style: CSSStyleDeclaration, position: string) => boolean} */
function isPutAway(element, style, position) {
  if (EMPTY_CLIP.test(style.getPropertyValue('clip')) || EMPTY_CLIP_PATH.test(style.clipPath)) return true;
  const box = boxOf(element);
  if (box.width === 0 || box.height === 0 || !isOutsideViewport(box)) return false;
  // No scrolling brings these back.
  if (position === 'fixed' && element instanceof HTMLElement && !plain(element).offsetParent) return true;
  return (
    (box.right <= 0 && parseFloat(style.left) <= FAR_OFF_PX) || (box.bottom <= 0 && parseFloat(style.top) <= FAR_OFF_PX)
  );
}

/**
 * It is fading in, or will when it is scrolled to.
 * @type {(element: Element, style: CSSStyleDeclaration) => boolean}
 */
function isAboutToShow(element, style) {
  if (style.animationName === 'none' && style.transitionDuration === '0s') return false;
  return (
    plain(element).getAnimations().length > 0 || (style.position !== 'absolute' && boxOf(element).top >= innerHeight)
  );
}

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} */
function hasNoRoom(element, style) {
  // The overflow of the root and the body belongs to the viewport.
  if (element === document.documentElement || element === document.body) return false;
  const { clientWidth, clientHeight } = plain(element);
  return (clientHeight <= 1 && style.overflowY !== 'visible') || (clientWidth <= 1 && style.overflowX !== 'visible');
}

/** @type {(element: Element, style: CSSStyleDeclaration) => boolean} */
export function isScroller(element, style) {
  // If either axis scrolls, neither is `visible`.
  if (style.overflowY === 'visible' || !/auto|scroll/.test(style.overflow) || element === document.documentElement)
    return false;
  const { scrollHeight, clientHeight, scrollWidth, clientWidth } = plain(element);
  return element !== document.scrollingElement && (scrollHeight > clientHeight + 4 || scrollWidth > clientWidth + 4);
}
