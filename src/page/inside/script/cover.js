// Covering text while a picture is taken. Its glyphs are replaced, so a PDF does not hold it either.

import { isSealed, plain, queryAll } from './dom.js';
import { bytesOf } from './pieces.js';
import { isMasked, isTextual } from './roles.js';

const MAX_SEARCHED_BYTES = 5_000_000;
const BYTES_PER_TEXT = 30;
/** Painted, rasterised and drawn. */
const FRAMES_IN_FLIGHT = 3;
const STIR_MS = 5_000;
const DRAWN_ATTRIBUTES = ['alt', 'placeholder', 'label'];
const EMBEDDED_ATTRIBUTES = ['href', 'title', 'aria-label', 'alt'];
const DOTS = { '-webkit-text-security': 'disc', color: 'transparent', '-webkit-text-fill-color': 'transparent' };
const COVERS = {
  text: { ...DOTS, 'background-color': '#000', transition: 'none' },
  // A placeholder or a picture's description takes no dots.
  whole: { visibility: 'hidden', transition: 'none' },
  frame: { opacity: '0', transition: 'none' },
};

/** @typedef {{element: Element, cover: keyof typeof COVERS}} Holder */

/** @type {Holder[]} */
let holders = [];
/** @type {Map<Element, {before: string, covered: string}>} */
const coverings = new Map();

/** Every text of the document, shown or not. */
export function texts() {
  /** @type {[string[], string[]]} */
  const [drawn, embedded] = [[], [document.title, document.URL]];
  holders = [];
  /** @type {(element: Element, cover: Holder['cover'], text: string | null) => void} */
  const note = (element, cover, text) => {
    if (!text?.trim()) return;
    drawn.push(text);
    holders.push({ element, cover });
  };
  const elements = queryAll(document, '*');
  const shadows = new Set(elements.map((element) => plain(element).getRootNode()));
  for (const root of shadows) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode());) {
      const parent = node.parentElement ?? /** @type {ShadowRoot} */ (root).host;
      if (!plain(parent).matches('script, style'))
        note(plain(parent).closest('select') ?? parent, 'text', node.nodeValue);
    }
  }
  for (const element of elements) {
    if (isTextual(element)) note(element, 'text', element.value);
    for (const name of DRAWN_ATTRIBUTES) {
      note(plain(element).closest('select') ?? element, 'whole', plain(element).getAttribute(name));
    }
    embedded.push(...EMBEDDED_ATTRIBUTES.flatMap((name) => plain(element).getAttribute(name) ?? []));
  }
  const cut =
    [drawn, embedded].flat().reduce((sum, text) => sum + bytesOf(text) + BYTES_PER_TEXT, 0) > MAX_SEARCHED_BYTES;
  return cut ? { drawn: [], embedded: [], cut } : { drawn, embedded, cut };
}

/**
 * Covers every masked field, and what holds the given texts. Tells whether any of them was bare.
 * @param {number[]} indexes
 */
export function cover(indexes) {
  const fields = queryAll(document, '*').filter(
    (element) =>
      isSealed(element) ||
      (coverings.has(element) && isTextual(element)) ||
      (isMasked(element) && !plain(element).matches('[type=password i]')),
  );
  /** @type {Holder[]} */
  const all = [
    ...indexes.flatMap((index) => holders[index] ?? []),
    ...fields.map((element) => ({ element, cover: /** @type {const} */ ('text') })),
  ];
  holders = [];
  return all.map(coverOne).includes(true);
}

/** @param {Holder} holder */
function coverOne({ element, cover: kind }) {
  const { style } = plain(/** @type {HTMLElement} */ (element));
  const was = style.cssText;
  for (const [name, value] of Object.entries(COVERS[kind])) style.setProperty(name, value, 'important');
  if (style.cssText === was) return false;
  const earlier = coverings.get(element);
  coverings.set(element, { before: earlier?.covered === was ? earlier.before : was, covered: style.cssText });
  return true;
}

/**
 * A frame in a process of its own draws in its own time, and a picture takes what it last drew. Each frame that changes
 * something must wait for an earlier one to be handed over, so after a few of them the covers have been.
 */
export async function drawCovers() {
  const unseen = { outline: ['1px solid #0000', '1px solid #fff0'], outlineOffset: ['-1px', '-99px'] };
  const stir = document.documentElement.animate(unseen, STIR_MS);
  for (let drawn = 0; drawn < FRAMES_IN_FLIGHT + 1; drawn++) await new Promise(requestAnimationFrame);
  stir.cancel();
}

/** For when one of them may still show what it drew before it was covered. */
export function coverFrames() {
  for (const element of queryAll(document, 'iframe, frame, object, embed')) coverOne({ element, cover: 'frame' });
}

export function uncover() {
  for (const [element, { before, covered }] of coverings) {
    const styled = plain(/** @type {HTMLElement} */ (element));
    // If the page has changed the style meanwhile, its changes stay.
    if (styled.style.cssText === covered) styled.style.cssText = before;
    else
      for (const name of Object.keys({ ...COVERS.text, ...COVERS.whole, ...COVERS.frame }))
        styled.style.removeProperty(name);
    if (styled.getAttribute('style') === '') styled.removeAttribute('style');
  }
  coverings.clear();
}
