// Describing one element: its role, name, value and state.

import { attribute, isSealed, lineage, plain, squeeze, tagOf } from './dom.js';
import { nameOf } from './names.js';
import { numberOf } from './refs.js';
import {
  controlRole,
  isEditor,
  isFileInput,
  isMasked,
  isNativeToggle,
  isPassword,
  isTextual,
  isWindowed,
  setOf,
  statedRole,
  TOGGLE_ROLES,
} from './roles.js';

/**
 * `n` is its number, if it can be acted on. `more` counts the options that are left out.
 * @typedef {{role: string, name: string, n?: number, value?: string, state?: string[], options?: string[],
 *   more?: number}} Thing
 */

const MAX_LABEL_CHARS = 1000;
const MAX_VALUE_CHARS = 5000;
const MAX_OPTIONS = 300;
const MAX_GIST_CHARS = 60;
/** Inputs whose value has a fixed form, which the role does not tell. */
export const FORMATTED_TYPES = setOf('date time datetime-local month week color range');
const ARIA_STATES = ['selected', 'pressed', 'expanded', 'required', 'invalid', 'readonly', 'current'];

export const CUT = '\uffff';
const OVERLAP = 8192;

/**
 * Marks where a text is to be cut. Rust makes the cut, once it has masked any secret that lies across it.
 * @type {(text: string, max: number) => string}
 */
export function shorten(text, max) {
  const clean = text.replaceAll(CUT, '');
  // A cut inside a surrogate pair would spoil the character on both sides.
  const end = max + Number((clean.codePointAt(max - 1) ?? 0) > 0xffff);
  return clean.length > end ? clean.slice(0, end) + CUT + clean.slice(end, end + OVERLAP) : clean;
}

/** @type {(element: Element) => boolean} */
const isItselfDisabled = (element) => plain(element).matches(':disabled:not(fieldset), [aria-disabled=true i]');

/** @type {(element: Element) => boolean} */
export const isDisabled = (element) => lineage(element).some(isItselfDisabled);

/** @type {(element: Element) => string | null} */
export function checkedState(element) {
  if (!isNativeToggle(element)) return attribute(element, 'aria-checked') ?? attribute(element, 'aria-pressed');
  return element.indeterminate ? 'mixed' : String(element.checked);
}

/**
 * @param {Element} element
 * @param {string} role
 * @returns {Thing}
 */
export function describeControl(element, role) {
  /** @type {Thing} */
  const thing = { role, name: shorten(nameOf(element, role), MAX_LABEL_CHARS), n: numberOf(element) };
  const state = stateOf(element, role);
  if (state.length > 0) thing.state = state;
  const value = valueOf(element, role);
  if (value) thing.value = shorten(value, MAX_VALUE_CHARS);
  if (element instanceof HTMLSelectElement) {
    const options = [...element.options].filter((option) => !option.hidden);
    thing.options = options.slice(0, MAX_OPTIONS).map((option) => shorten(option.label, MAX_LABEL_CHARS));
    thing.more = options.length - thing.options.length;
  }
  return thing;
}

/**
 * Any element, for a message. One that is no control goes by its tag and its first words.
 * @param {Element} element
 * @returns {Thing}
 */
export function describe(element) {
  const role = controlRole(element);
  if (role) return describeControl(element, role);
  const { localName, innerText } = plain(/** @type {HTMLElement} */ (element));
  const words = plain(element).checkVisibility() && !lineage(element).some(isSealed) ? squeeze(innerText ?? '') : '';
  const name = shorten(nameOf(element, '') || words, MAX_GIST_CHARS);
  const stated = statedRole(element) ?? '';
  return {
    role: /^[a-z]{1,20}$/.test(stated) ? stated : localName.replace(/[^a-z\d-]/g, ''),
    name,
    n: numberOf(element),
  };
}

/** @type {(element: Element, role: string) => string | null | undefined} */
function valueOf(element, role) {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(', ');
  if (isFileInput(element)) return [...(element.files ?? [])].map(({ name }) => name).join(', ');
  if (role === 'link' || role === 'button' || TOGGLE_ROLES.has(role)) return null;
  if (isMasked(element)) return null;
  if (isTextual(element)) return element.value;
  return attribute(element, 'aria-valuetext') ?? attribute(element, 'aria-valuenow');
}

/** @type {(element: Element, role: string) => string[]} */
function stateOf(element, role) {
  const state = [];
  if (element instanceof HTMLInputElement && role !== 'slider') {
    if (element.type === 'file' || FORMATTED_TYPES.has(element.type)) state.push(element.type);
  }
  if (isMasked(element)) {
    state.push(isPassword(element) ? 'password' : 'masked');
    if (isTextual(element) ? element.value : plain(element).textContent) state.push('filled');
  }
  if (TOGGLE_ROLES.has(role)) {
    const checked = checkedState(element);
    if (checked === 'true' || checked === 'mixed') state.push(checked === 'true' ? 'checked' : checked);
  }
  if (isItselfDisabled(element)) state.push('disabled');
  if (role === 'textbox' && isWindowed(element)) state.push('partial');
  if (tagOf(element) === 'summary') {
    state.push(element.parentElement?.matches('details[open]') ? 'expanded' : 'collapsed');
  }
  if (isTextual(element) || element instanceof HTMLSelectElement) {
    if ('readOnly' in element && element.readOnly) state.push('readonly');
    if (element.required) state.push('required');
    if (element.matches(':user-invalid')) state.push('invalid');
    if ('multiple' in element && element.multiple) state.push('multiple');
  } else if (role === 'combobox' && isEditor(element)) {
    state.push('editable');
  }
  if (
    !plain(element)
      .getAttributeNames()
      .some((name) => name.startsWith('aria-'))
  )
    return state;
  for (const word of ARIA_STATES) {
    const value = attribute(element, `aria-${word}`);
    if (value && value !== 'false') state.push(word);
    else if (value && word === 'expanded') state.push('collapsed');
  }
  return [...new Set(state)];
}
