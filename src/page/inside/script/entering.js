// Putting a secret into a field, and into those among which the page shares it out.

import { focusedElement, lineage, plain, queryAll, seal } from './dom.js';
import { announce, commit } from './fields.js';
import { Hindrance, numberOf } from './refs.js';
import { isTextual } from './roles.js';
import { protect, selectAll } from './secrets.js';

/**
 * Each text field's value before the secret came.
 * @type {WeakMap<Element, string>}
 */
let valuesBefore = new WeakMap();
/** @type {Set<Element>} */
const receivers = new Set();

const textFields = () => queryAll(document, 'input, textarea').filter(isTextual);

/** @param {Element} field */
function beginEntering(field) {
  valuesBefore = new WeakMap(textFields().map((each) => [each, each.value]));
  receivers.clear();
  receivers.add(field);
  seal(field);
}

/** @type {(field: Element, inputType: string, command: string, data: string) => void} */
function edit(field, inputType, command, data) {
  protect(false);
  // Editors that keep a model of their own make the change themselves.
  const asked = new InputEvent('beforeinput', { inputType, data, bubbles: true, cancelable: true, composed: true });
  if (plain(field).dispatchEvent(asked)) document.execCommand(command, false, data);
}

/**
 * Inserts at the selection, as the keyboard does, but only into this very field.
 * @type {(field: Element, text: string) => void}
 */
export function insertSecret(field, text) {
  if (!lineage(focusedElement()).includes(field)) throw new Hindrance('unfocusable');
  beginEntering(field);
  edit(field, 'insertText', 'insertText', text);
  sealChanged();
  commit(field);
}

/**
 * The box that has the focus, of a row that takes a character each.
 * @param {boolean} isFirst
 */
export function sealNextBox(isFirst) {
  const box = focusedElement();
  if (!(box instanceof HTMLInputElement)) throw new Hindrance('unfocusable');
  if (isFirst) beginEntering(box);
  seal(box);
  return numberOf(box);
}

/** Masks every field that has changed since the secret came, and gives what the visible ones hold between them. */
export function sealChanged() {
  const changed = textFields().filter(
    (field) => field.value && field.value !== (valuesBefore.get(field) ?? field.value),
  );
  for (const field of changed) {
    receivers.add(field);
    seal(field);
  }
  return changed.map((field) => (field.checkVisibility() ? field.value : '')).join('');
}

/** Empties them, so that no part of the secret stays. */
export function wipeChanged() {
  sealChanged();
  for (const field of receivers) {
    if (isTextual(field)) {
      field.value = '';
      announce(field, 'input', 'change');
    } else {
      selectAll(field);
      edit(field, 'deleteContentBackward', 'delete', '');
    }
  }
  receivers.clear();
}
