// Fields of every kind: what they are, what they hold, and the steps of changing them that no key can do.

import { coveredBy, facesOf, locate, overlayOf } from './aim.js';
import { offerCopy } from './clipboard.js';
import { attribute, boxOf, focusedElement, lineage, plain, queryAll } from './dom.js';
import { Hindrance, numberOf } from './refs.js';
import {
  controlRole,
  isEditor,
  isFileInput,
  isMasked,
  isNativeToggle,
  isPickerInput,
  isTextual,
  isWindowed,
  TOGGLE_ROLES,
} from './roles.js';
import { selectAll } from './secrets.js';
import { checkedState, describe, FORMATTED_TYPES, isDisabled } from './things.js';
import { isBacking } from './visibility.js';

const FIELDS = 'input:not([type=hidden]), textarea, select, [contenteditable], [role]';
const MAX_HELD_CHARS = 200_000;

/**
 * @param {Element} element
 * @returns {'text' | 'formatted' | 'select' | 'toggle' | 'picker' | 'slider' | 'file' | 'other'}
 */
function kindOf(element) {
  const role = controlRole(element) ?? '';
  if (element instanceof HTMLSelectElement) return 'select';
  if (isFileInput(element)) return 'file';
  if (isNativeToggle(element) || TOGGLE_ROLES.has(role) || attribute(element, 'aria-pressed')) return 'toggle';
  if (isTextual(element) && role !== 'button') {
    if (FORMATTED_TYPES.has(element.type)) return 'formatted';
    return isPickerInput(element) ? 'picker' : 'text';
  }
  if (isEditor(element)) return 'text';
  if (role === 'combobox' || role === 'listbox' || attribute(element, 'aria-haspopup') === 'listbox') return 'picker';
  return role === 'slider' || role === 'spinbutton' ? 'slider' : 'other';
}

/**
 * The field that a caller means by naming its label, or a component that wraps it.
 * @param {Element} element
 */
export function fieldFor(element) {
  if (kindOf(element) !== 'other') return element;
  if (element instanceof HTMLLabelElement && element.control) return element.control;
  const editor = plain(/** @type {HTMLElement} */ (element)).isContentEditable && lineage(element).find(isEditor);
  if (editor) return editor;
  const inner = queryAll(element, FIELDS).filter(
    (each) => kindOf(each) !== 'other' && plain(each).checkVisibility() && attribute(each, 'aria-hidden') !== 'true',
  );
  return (inner.length === 1 && inner[0]) || element;
}

/** @param {Element} field */
function heldBy(field) {
  if (isNativeToggle(field) || kindOf(field) === 'toggle') return checkedState(field) ?? 'false';
  // An input of no size leaves it to its parent to show the choice.
  if (isPickerInput(field) && boxOf(field).width <= 1) return field.parentElement?.innerText ?? '';
  if (isTextual(field)) return field.value;
  return attribute(field, 'aria-valuenow') ?? plain(/** @type {HTMLElement} */ (field)).innerText ?? '';
}

/** @param {Element} field */
export function readField(field) {
  const options = field instanceof HTMLSelectElement ? [...field.options] : [];
  const [kind, role] = [kindOf(field), controlRole(field)];
  const isPlain = isNativeToggle(field) || (kind === 'text' && role !== 'combobox');
  return {
    n: numberOf(field),
    kind,
    // A name is slow to work out, and plain fields are judged by what they hold.
    thing: isPlain ? { role } : describe(field),
    type: isTextual(field) ? field.type : '',
    held: heldBy(field).slice(0, MAX_HELD_CHARS),
    isSecret: isMasked(field),
    isWindowed: isWindowed(field),
    url: document.URL,
    maxLength: isTextual(field) && field.maxLength >= 0 ? field.maxLength : null,
    options: options.map((option) => {
      const { label, value, selected } = option;
      return { label, value, selected, disabled: option.matches(':disabled') };
    }),
  };
}

/**
 * Makes sure that a person could get at the field. Its own floating label or placeholder may lie over it.
 * @param {Element} field
 */
function requireReachable(field) {
  if (isDisabled(field)) throw new Hindrance('disabled');
  if (isBacking(field)) throw new Hindrance('backing');
  const { point, cover } = locate(field);
  if (!point && cover && overlayOf(cover, field)) throw coveredBy(cover, field);
}

/**
 * @param {Element} element
 * @param {'all' | 'end' | 'keep'} selection What the keys will replace. With `keep`, it need not take text.
 * @returns {boolean} Whether the selection is yet to be made, by a key.
 */
export function focusOn(element, selection) {
  const takesText = isTextual(element) || isEditor(element);
  if (selection !== 'keep' && (takesText || element instanceof HTMLSelectElement)) requireReachable(element);
  else if (isDisabled(element)) throw new Hindrance('disabled');
  const hadFocus = focusedElement() === element;
  plain(/** @type {HTMLElement} */ (element)).focus();
  if (element !== document.body && !lineage(focusedElement()).includes(element)) {
    facesOf(element);
    const modal = document.querySelector('dialog:modal');
    throw modal && !lineage(element).includes(modal) ? coveredBy(modal, element) : new Hindrance('unfocusable');
  }
  // Some fields are read-only just until they have the focus.
  const isReadOnly = (isTextual(element) && element.readOnly) || attribute(element, 'aria-readonly') === 'true';
  if (isReadOnly && selection !== 'keep') throw new Hindrance('readOnly');
  if (!takesText || selection === 'keep' || (selection === 'end' && hadFocus)) return false;
  selectAll(element);
  // This also works where `setSelectionRange` does not, as in an email field.
  if (selection === 'end') getSelection()?.modify('move', 'forward', 'documentboundary');
  return isWindowed(element);
}

/** @type {(field: Element, ...types: string[]) => void} */
export function announce(field, ...types) {
  for (const type of types) field.dispatchEvent(new Event(type, { bubbles: true, composed: type === 'input' }));
}

/**
 * A browser sends `change` when the focus leaves, which would also close a list of suggestions. So it is sent now, and
 * not again for the same value. Many pages wait for `keyup`, which a phone's keyboard also sends after a whole word.
 * @param {Element} field
 */
export function commit(field) {
  if (!isTextual(field) || focusedElement() !== field) return;
  const { value } = field;
  announce(field, 'change');
  const ended = new AbortController();
  /** @param {Event} event */
  const skipRepeat = (event) => {
    if (event.target === field && event.isTrusted && field.value === value) event.stopImmediatePropagation();
  };
  addEventListener('change', skipRepeat, { capture: true, signal: ended.signal });
  addEventListener('blur', () => ended.abort(), { capture: true, signal: ended.signal });
  field.dispatchEvent(new KeyboardEvent('keyup', { key: 'Unidentified', keyCode: 229, bubbles: true, composed: true }));
}

/**
 * Sets a date, time, colour or slider. If it cannot hold the value as given, it is left alone.
 * @type {(field: Element, value: string) => string | null}
 */
export function setFormatted(field, value) {
  if (!(field instanceof HTMLInputElement)) return null;
  const trial = /** @type {HTMLInputElement} */ (field.cloneNode());
  trial.value = value;
  const isKept =
    field.type === 'range'
      ? value !== '' && Number(trial.value) === Number(value)
      : trial.value === value || (trial.value !== '' && field.type === 'datetime-local');
  if (!isKept) return null;
  focusOn(field, 'all');
  field.value = value;
  announce(field, 'input', 'change');
  return trial.value;
}

/**
 * What an editor would put on the clipboard, or else what it draws.
 * @param {Element} editor
 */
export const copyOf = (editor) => (offerCopy('copy', editor) || heldBy(editor)).slice(0, MAX_HELD_CHARS);

/** @param {Element} option */
export function listing(option) {
  const around = lineage(option);
  return {
    takesSeveral: around.some((each) => attribute(each, 'aria-multiselectable') === 'true'),
    isInField: around.some((each) => controlRole(each) === 'combobox'),
    floats: around.some((each) => /absolute|fixed/.test(getComputedStyle(each).position)),
  };
}

/** @type {(field: Element, indexes: number[], values: string[]) => void} */
export function choose(field, indexes, values) {
  if (!(field instanceof HTMLSelectElement)) return;
  focusOn(field, 'all');
  // The options may have changed since they were read.
  if (indexes.some((index, place) => field.options[index]?.value !== values[place])) throw new Hindrance('moving');
  if (field.multiple) for (const option of field.options) option.selected = indexes.includes(option.index);
  else field.selectedIndex = indexes[0] ?? -1;
  announce(field, 'input', 'change');
}
