// The page as HTML: what is visible of it, to be turned into markdown, and one element as it is.

import {
  attribute,
  boxOf,
  focusedElement,
  isFrame,
  isRaisedNumber,
  isSealed,
  lineage,
  plain,
  squeeze,
  tagOf,
} from './dom.js';
import { MAX_DEPTH } from './look.js';
import { inReadingOrder } from './order.js';
import { bytesOf, fitting } from './pieces.js';
import { numberOf } from './refs.js';
import { CELL_ROLES, isMasked, setOf, statedRole } from './roles.js';
import { describe, isDisabled, shorten } from './things.js';
import { hasSuspects, suspectHost } from './unseen.js';
import { ABSENT, isVisible, showsText, veilAbove, veilOf } from './visibility.js';

const MAX_HTML_CHARS = 20_000;
const MAX_LINK_CHARS = 2000;
const MEANINGFUL_TAGS = setOf(
  'a b blockquote caption code dd del dl dt em h1 h2 h3 h4 h5 h6 i li ol p pre s strong table tbody td tfoot th thead tr ul',
);
const WITHOUT_PROSE = setOf('input textarea select canvas video audio');

const PIECE_CHARS = 20;

/** @type {(name: string, url: string) => string[][]} */
const urlAttribute = (name, url) =>
  /^(https?|mailto|tel):/.test(url) && url.length <= MAX_LINK_CHARS ? [[name, url]] : [];

/**
 * A link to a place on the same page, such as a footnote. Markdown has no such places, so only its text is kept.
 * @param {Element} element
 */
function leadsNowhere(element) {
  const target = element instanceof HTMLAnchorElement && element.getAttribute('href');
  return target && target.startsWith('#') && document.getElementById(target.slice(1)) !== null;
}

/** @param {Element} element */
function keptAttributes(element) {
  if (element instanceof HTMLAnchorElement) return urlAttribute('href', element.href);
  if (element instanceof HTMLImageElement) return [['alt', element.alt], ...urlAttribute('src', element.src)];
  if (element instanceof HTMLOListElement) return [['start', String(element.start)]];
  if (element instanceof HTMLTableCellElement && element.colSpan > 1) return [['colspan', String(element.colSpan)]];
  const language = tagOf(element) === 'code' && /\blanguage-\w+/.exec(attribute(element, 'class') ?? '');
  return language ? [['class', language[0]]] : [];
}

/**
 * Gives the same form as a look, with tags among the text.
 * @param {Element | null} root The whole document, if null.
 * @param {number} room
 * @param {number} enough Past so many characters of text, the rest is of no use.
 */
export function visibleHtml(root, room, enough) {
  /** @type {import('./pieces.js').Piece[]} */
  const pieces = [];
  let weight = 0;
  let chars = 0;
  /** In a row that is made of boxes, they share one line. */
  let inRow = false;

  /** @param {string} text */
  function write(text) {
    if (text && weight <= room) pieces.push({ text: fitting(text, room - weight) });
    weight += bytesOf(text) + (text ? PIECE_CHARS : 0);
    // Rust counts a surrogate pair as one character.
    if (enough < Infinity) chars += squeeze(text).replace(/[\udc00-\udfff]/g, '').length;
  }

  /** @type {(name: string, attributes?: string[][]) => void} */
  function writeTag(name, attributes = []) {
    weight += PIECE_CHARS + bytesOf(attributes.join());
    if (weight <= room) pieces.push({ tag: [name, attributes] });
  }

  /** @type {(element: Element, inherited: number, depth: number) => void} */
  function visit(element, inherited, depth) {
    if (chars > enough) return;
    const style = getComputedStyle(element);
    const { display } = style;
    const veil = veilOf(element, style, display, inherited);
    const tag = tagOf(element);
    if (veil === ABSENT || weight > room || depth > MAX_DEPTH || WITHOUT_PROSE.has(tag)) return;
    const shown = veil === 0 && style.visibility === 'visible';
    if (tag === 'br' || tag === 'hr') return writeTag(tag);
    if (element instanceof HTMLImageElement) {
      if (shown && element.alt) writeTag(tag, keptAttributes(element));
    } else if (isFrame(element)) {
      if (shown && boxOf(element).height > 1)
        pieces.push({ frame: { role: 'iframe', name: '', n: numberOf(element) } });
    } else {
      const isUnlinked = leadsNowhere(element);
      const isMeaningful = MEANINGFUL_TAGS.has(tag) && veil === 0 && !isUnlinked;
      const isBox = !/^(inline|contents)/.test(display);
      const kept = isMeaningful ? tag : isBox && !inRow && 'div';
      const stated = isMeaningful ? undefined : statedRole(element);
      const startsRow = stated === 'row' && kept === 'div';
      if (inRow && shown && CELL_ROLES.has(stated ?? '')) pieces.push('cell');
      const gap =
        display.startsWith('inline-') || (isBox && inRow) || (isUnlinked && !plain(element).closest('sup')) ? ' ' : '';
      write(shown && isRaisedNumber(element) ? '^' : gap);
      if (kept) writeTag(kept, keptAttributes(element));
      inRow ||= startsRow;
      const children = inReadingOrder(element);
      for (const child of children) {
        if (child instanceof Element) visit(child, veil, depth + 1);
        else if (child instanceof Text && (!child.data.trim() || showsText(element, style, veil))) write(child.data);
      }
      if (startsRow) inRow = false;
      suspectHost(element, children.length === 0);
      if (kept) writeTag(`/${kept}`);
      write(gap);
    }
  }

  const element = root ?? document.documentElement;
  const veil = element ? veilAbove(element) : ABSENT;
  if (veil !== ABSENT && !lineage(element).some(isSealed)) visit(element, veil, 0);
  return {
    url: shorten(document.URL, MAX_LINK_CHARS),
    pieces,
    cut: weight > room,
    isPartial: chars > enough,
    weight,
    hasSuspects: hasSuspects(),
  };
}

/** @param {Element} element */
export function inspect(element) {
  // A copy in a document of its own runs nothing and loads nothing.
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  const [originals = [], copies = []] = [element, copy].map((root) => [root, ...plain(root).querySelectorAll('*')]);
  const isInSealed = lineage(element).some(isSealed);
  for (const [index, each] of copies.entries()) {
    if (!isInSealed && !isMasked(originals[index] ?? each)) continue;
    // Frameworks write what is typed into the markup too.
    plain(each).removeAttribute('value');
    plain(each).replaceChildren();
  }
  const { outerHTML, attributes, textContent } = plain(copy);
  const { x, y, width, height } = boxOf(element);
  return {
    thing: describe(element),
    state: [
      isVisible(element) ? 'visible' : 'hidden',
      ...(focusedElement() === element ? ['focused'] : []),
      ...(isDisabled(element) ? ['disabled'] : []),
    ],
    box: { x, y, width, height },
    attributes: [...attributes].slice(0, 200).map(({ name, value }) => [name, shorten(value, MAX_LINK_CHARS)]),
    html: shorten(outerHTML, MAX_HTML_CHARS),
    text: textContent.slice(0, 2 * MAX_HTML_CHARS),
  };
}
