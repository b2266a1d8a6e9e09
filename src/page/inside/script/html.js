// The page as HTML: what is visible of it, to be turned into markdown, and one element as it is.

import { attribute, boxOf, childrenOf, focusedElement, isFrame, plain } from './dom.js';
import { MAX_DEPTH } from './look.js';
import { nameOf } from './names.js';
import { numberOf } from './refs.js';
import { isPassword, isTextual, setOf } from './roles.js';
import { describe, isDisabled } from './things.js';
import { hasSuspects, suspectHost } from './unseen.js';
import { ABSENT, isVisible, showsText, veilAbove, veilOf } from './visibility.js';

const MAX_HTML_CHARS = 20_000;
const MAX_LINK_CHARS = 2000;
const MEANINGFUL_TAGS = setOf(
  'a b blockquote caption code dd del dl dt em h1 h2 h3 h4 h5 h6 i li ol p pre s strong table tbody td tfoot th thead tr ul',
);
const WITHOUT_PROSE = setOf('input textarea select canvas video audio');

/** @type {(text: string) => string} */
const escapeHtml = (text) =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');

/** @type {(name: string, url: string) => string} */
const urlAttribute = (name, url) =>
  /^(https?|mailto|tel):/.test(url) && url.length <= MAX_LINK_CHARS ? ` ${name}="${escapeHtml(url)}"` : '';

/** @param {Element} element */
function keptAttributes(element) {
  if (element instanceof HTMLAnchorElement) return urlAttribute('href', element.href);
  if (element instanceof HTMLOListElement) return ` start="${element.start}"`;
  if (element instanceof HTMLTableCellElement && element.colSpan > 1) return ` colspan="${element.colSpan}"`;
  const language = plain(element).localName === 'code' && /\blanguage-\w+/.exec(attribute(element, 'class') ?? '');
  return language ? ` class="${language[0]}"` : '';
}

/**
 * Gives the same form as a look, with HTML for text.
 * @param {Element | null} root The whole document, if null.
 * @param {number} allowed How many characters.
 */
export function visibleHtml(root, allowed) {
  /** @type {import('./pieces.js').Piece[]} */
  const pieces = [];
  let html = '';
  let room = allowed;

  /** @param {string} more */
  function write(more) {
    html += more.slice(0, Math.max(room, 0));
    room -= more.length;
  }

  /** @type {(element: Element, inherited: number, depth: number) => void} */
  function visit(element, inherited, depth) {
    const style = getComputedStyle(element);
    const { display } = style;
    const veil = veilOf(element, style, display, inherited);
    const tag = plain(element).localName;
    if (veil === ABSENT || room < 0 || depth > MAX_DEPTH || WITHOUT_PROSE.has(tag)) return;
    const shown = veil === 0 && style.visibility === 'visible';
    if (tag === 'br' || tag === 'hr') return write(`<${tag}>`);
    if (element instanceof HTMLImageElement) {
      if (shown && element.alt) write(`<img alt="${escapeHtml(element.alt)}"${urlAttribute('src', element.src)}>`);
    } else if (isFrame(element)) {
      if (!shown || boxOf(element).height <= 1) return;
      pieces.push({ text: html }, { frame: { role: 'iframe', name: nameOf(element, ''), n: numberOf(element) } });
      html = '';
    } else {
      const kept = MEANINGFUL_TAGS.has(tag) && veil === 0 ? tag : !/^(inline|contents)/.test(display) && 'div';
      const gap = display.startsWith('inline-') ? ' ' : '';
      write(kept ? `${gap}<${kept}${keptAttributes(element)}>` : gap);
      const children = childrenOf(element);
      for (const child of children) {
        if (child instanceof Element) visit(child, veil, depth + 1);
        else if (child instanceof Text && (!child.data.trim() || showsText(style, veil))) write(escapeHtml(child.data));
      }
      suspectHost(element, children.length === 0);
      write(kept ? `</${kept}>${gap}` : gap);
    }
  }

  const element = root ?? document.documentElement;
  const veil = element ? veilAbove(element) : ABSENT;
  if (veil !== ABSENT) visit(element, veil, 0);
  pieces.push({ text: html });
  return {
    url: document.URL.slice(0, MAX_LINK_CHARS),
    pieces,
    cut: room < 0,
    weight: allowed - room,
    hasSuspects: hasSuspects(),
  };
}

/** @param {Element} element */
export function inspect(element) {
  // A copy in a document of its own runs nothing and loads nothing.
  const copy = document.implementation.createHTMLDocument().importNode(element, true);
  const [originals, copies] = [element, copy].map((root) => [root, ...plain(root).querySelectorAll('input, textarea')]);
  for (const [index, field] of copies?.entries() ?? []) {
    const original = originals?.[index];
    // Frameworks write what is typed into the markup too.
    if (original && isPassword(original) && isTextual(field) && field.defaultValue) field.defaultValue = '';
  }
  const { outerHTML, attributes } = plain(copy);
  const { x, y, width, height } = boxOf(element);
  return {
    thing: describe(element),
    state: [
      isVisible(element) ? 'visible' : 'hidden',
      ...(focusedElement() === element ? ['focused'] : []),
      ...(isDisabled(element) ? ['disabled'] : []),
    ],
    box: { x, y, width, height },
    attributes: [...attributes].slice(0, 200).map(({ name, value }) => [name, value.slice(0, MAX_HTML_CHARS)]),
    html: outerHTML.slice(0, MAX_HTML_CHARS),
  };
}
