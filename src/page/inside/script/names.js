// Accessible names, computed as Chromium does.

import { attribute, childrenOf, plain, rootOf, squeeze, tagOf } from './dom.js';
import { controlRole, isMasked, isTextual, NAMED_BY_CONTENT, setOf, statedRole } from './roles.js';

const MAX_NAME_NODES = 2000;
const DEFAULT_LABELS = new Map([
  ['submit', 'Submit'],
  ['reset', 'Reset'],
  ['image', 'Submit'],
  ['file', 'Choose File'],
]);
const NO_PART_OF_A_NAME = setOf('script style noscript template iframe desc defs');
const CONTAINER_ROLES = setOf('group menu listbox tree dialog tabpanel');

/**
 * One computation of a name.
 * @typedef {{seen: Set<Node>, referenced: boolean, withHidden: boolean}} Naming
 */

/** @type {Map<Node, Map<Element, HTMLLabelElement[]>>} */
const labelsByRoot = new Map();

/** The page may have changed since the last call. */
export const forgetLabels = () => labelsByRoot.clear();

/**
 * `element.labels` walks the whole document for each field.
 * @param {Element} element
 * @returns {HTMLLabelElement[]}
 */
export function labelsOf(element) {
  if (!('labels' in plain(element))) return [];
  const root = rootOf(element);
  let labels = labelsByRoot.get(root);
  if (!labels) {
    labels = /** @type {Map<Element, HTMLLabelElement[]>} */ (
      Map.groupBy(root.querySelectorAll('label'), (label) => label.control)
    );
    labelsByRoot.set(root, labels);
  }
  return labels.get(element) ?? [];
}

/**
 * @param {Element} element
 * @param {string} role
 */
export function nameOf(element, role) {
  const naming = { seen: new Set([element]), referenced: false, withHidden: false };
  return (
    squeeze(givenName(element, naming)) ||
    (NAMED_BY_CONTENT.has(role) && squeeze(contentName(element, getComputedStyle(element), naming))) ||
    squeeze(
      attribute(element, 'title') || attribute(element, 'placeholder') || attribute(element, 'aria-placeholder') || '',
    )
  );
}

/**
 * The name that the markup gives, apart from the element's content.
 * @type {(element: Element, naming: Naming) => string}
 */
function givenName(element, naming) {
  if (!naming.referenced && attribute(element, 'aria-labelledby') !== null) {
    const name = referencedName(plain(element).ariaLabelledByElements ?? [], element, naming);
    if (name.trim()) return name;
  }
  const label = attribute(element, 'aria-label');
  if (label?.trim()) return label;
  const labelled = naming.referenced ? '' : referencedName(labelsOf(element), element, naming);
  if (labelled.trim()) return labelled;
  if (element instanceof HTMLImageElement || element instanceof HTMLAreaElement) return element.alt;
  if (element instanceof SVGElement) return element.querySelector(':scope > title')?.textContent ?? '';
  if (element instanceof HTMLInputElement && (element.type === 'button' || DEFAULT_LABELS.has(element.type))) {
    const own = element.type === 'image' ? element.alt || element.value || element.title : element.defaultValue;
    return own || (DEFAULT_LABELS.get(element.type) ?? '');
  }
  return '';
}

/** @type {(sources: readonly Element[], named: Element, naming: Naming) => string} */
function referencedName(sources, named, { seen }) {
  const names = sources.map((source) => {
    const withHidden = !plain(source).checkVisibility({ visibilityProperty: true });
    const naming = { seen, referenced: true, withHidden };
    if (source !== named) return partName(source, naming, true);
    return attribute(named, 'aria-label') ?? contentName(named, getComputedStyle(named), naming);
  });
  return names.join(' ');
}

/** @type {(element: Element, style: CSSStyleDeclaration, naming: Naming) => string} */
function contentName(element, style, naming) {
  let name = '';
  for (const child of childrenOf(element)) {
    if (child instanceof Element) name += partName(child, naming, false);
    else if (child instanceof Text && (naming.withHidden || style.visibility === 'visible')) name += child.data;
  }
  // Generated content is slow to ask for, and is mostly ornament where there are words too.
  return name.trim() ? name : generated(element, '::before') + name + generated(element, '::after');
}

/**
 * What an element adds to the name of another.
 * @type {(element: Element, naming: Naming, isSource: boolean) => string}
 */
function partName(element, naming, isSource) {
  const tag = tagOf(element);
  if (naming.seen.has(element) || naming.seen.size > MAX_NAME_NODES || NO_PART_OF_A_NAME.has(tag)) return '';
  naming.seen.add(element);
  if (tag === 'br') return ' ';
  const style = getComputedStyle(element);
  const { display } = style;
  const stated = statedRole(element) ?? '';
  if (!isSource && !naming.withHidden) {
    if (display === 'none' || attribute(element, 'aria-hidden') === 'true' || CONTAINER_ROLES.has(stated)) return '';
  }
  if (element instanceof HTMLSelectElement) return ` ${element.selectedOptions[0]?.label ?? ''} `;
  if (isTextual(element) && !NAMED_BY_CONTENT.has(controlRole(element) ?? '')) {
    return isMasked(element) ? ' ' : ` ${element.value} `;
  }
  const shown = naming.withHidden || style.visibility === 'visible';
  const given = shown && stated !== 'presentation' && stated !== 'none' ? givenName(element, naming) : '';
  if (given.trim()) return ` ${given} `;
  const content = contentName(element, style, naming);
  const title = shown && !content.trim() && attribute(element, 'alt') === null && attribute(element, 'title');
  if (title) return ` ${title} `;
  return display === 'inline' || display === 'contents' ? content : ` ${content} `;
}

/** @type {(element: Element, pseudo: string) => string} */
function generated(element, pseudo) {
  const { content } = getComputedStyle(element, pseudo);
  // What follows a slash is the alternative text.
  const text = /(?:^|\/ )"((?:[^"\\]|\\.)*)"$/.exec(content)?.[1] ?? '';
  return text.replace(/\\(a ?|.)/g, (_, escaped) => (escaped.startsWith('a') ? ' ' : escaped));
}
