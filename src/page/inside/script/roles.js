// Which elements are controls, and of what role.

import { attribute, isSealed, plain, tagOf } from './dom.js';

/** @type {(words: string) => Set<string>} */
export const setOf = (words) => new Set(words.split(' '));

export const TOGGLE_ROLES = setOf('checkbox radio switch menuitemcheckbox menuitemradio');
export const NAMED_BY_CONTENT = new Set([...TOGGLE_ROLES, ...setOf('button link tab option menuitem treeitem')]);
export const CELL_ROLES = setOf('cell gridcell columnheader rowheader');
const CONTROL_ROLES = new Set([...NAMED_BY_CONTENT, ...setOf('textbox searchbox combobox listbox slider spinbutton')]);

const INPUT_ROLES = new Map([
  ...['button', 'submit', 'reset', 'image', 'file'].map((type) => /** @type {const} */ ([type, 'button'])),
  ['checkbox', 'checkbox'],
  ['radio', 'radio'],
  ['range', 'slider'],
  ['number', 'spinbutton'],
  ['search', 'searchbox'],
]);

/** @type {(element: Element) => string | undefined} */
export const statedRole = (element) => attribute(element, 'role')?.trim().toLowerCase().split(/\s/, 1)[0];

/** @type {(element: Element) => boolean} */
export function isEditor(element) {
  if (element === document.body && document.designMode === 'on') return true;
  const { isContentEditable, parentElement } = plain(/** @type {HTMLElement} */ (element));
  return Boolean(isContentEditable) && !(parentElement && plain(parentElement).isContentEditable);
}

/**
 * An editor that draws only the lines near its view, and leaves gaps for the rest, or one that takes its keys through
 * a text area with a few of its lines. Only its own shortcuts reach all its text.
 * @param {Element} element
 */
export function isWindowed(element) {
  if (element instanceof HTMLTextAreaElement)
    return element.ariaRoleDescription !== null && getComputedStyle(element).position === 'absolute';
  return (
    isEditor(element) &&
    plain(element).querySelector(':scope > div[style^=height]:empty') !== null &&
    getComputedStyle(element).whiteSpaceCollapse !== 'collapse'
  );
}

/**
 * It takes no text, and only holds the focus for a select that is drawn around it.
 * @type {(element: Element) => boolean}
 */
export const isPickerInput = (element) =>
  element instanceof HTMLInputElement &&
  controlRole(element) === 'combobox' &&
  (element.readOnly || element.ariaReadOnly === 'true');

/**
 * The role of an element that says that it can be acted on.
 * @param {Element} element
 * @returns {string | undefined}
 */
export function controlRole(element) {
  const stated = statedRole(element);
  if (stated && CONTROL_ROLES.has(stated)) return stated;
  const tag = tagOf(element);
  if (tag === 'input' && element instanceof HTMLInputElement) {
    const role = INPUT_ROLES.get(element.type) ?? 'textbox';
    return element.list && (role === 'textbox' || role === 'searchbox') ? 'combobox' : role;
  }
  if (tag === 'select' && element instanceof HTMLSelectElement)
    return element.multiple || element.size > 1 ? 'listbox' : 'combobox';
  switch (tag) {
    case 'a':
    case 'area':
      return element.hasAttribute('href') || element.hasAttribute('xlink:href') ? 'link' : undefined;
    case 'button':
    case 'summary':
      return 'button';
    case 'textarea':
      return 'textbox';
    default:
      return (attribute(element, 'contenteditable') !== null || tag === 'body') && isEditor(element)
        ? 'textbox'
        : undefined;
  }
}

/**
 * @param {unknown} element
 * @returns {element is HTMLInputElement & {type: 'checkbox' | 'radio'}}
 */
export function isNativeToggle(element) {
  return element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio');
}

/**
 * @param {unknown} element
 * @returns {element is HTMLInputElement & {type: 'file'}}
 */
export function isFileInput(element) {
  return element instanceof HTMLInputElement && element.type === 'file';
}

/** @type {(element: unknown) => element is HTMLInputElement | HTMLTextAreaElement} */
export const isTextual = (element) => element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;

/** @type {WeakSet<Element>} */
const passwords = new WeakSet();

/** Notices a "show" button that is pressed before anything has looked at its field. */
export function observeTypes() {
  const observer = new MutationObserver((records) => {
    for (const { target, oldValue } of records) {
      if (target instanceof HTMLInputElement && oldValue?.toLowerCase() === 'password') passwords.add(target);
    }
  });
  observer.observe(document, { subtree: true, attributeFilter: ['type'], attributeOldValue: true });
}

/**
 * A field stays a password when a "show" button changes its type.
 * @param {Element} element
 */
export function isPassword(element) {
  if (!isTextual(element)) return false;
  const masked = getComputedStyle(element).getPropertyValue('-webkit-text-security');
  if (element.type === 'password' || /disc|circle|square/.test(masked) || element.autocomplete.endsWith('-password')) {
    passwords.add(element);
  }
  return passwords.has(element);
}

/** @type {(element: Element) => boolean} */
export const isMasked = (element) => isSealed(element) || isPassword(element);
