// What a person needs that no picture of the page shows: which keyboard to offer, and the browser's own pickers.

import { takeCopied } from './clipboard.js';
import { focusedElement } from './dom.js';
import { announce, setFormatted } from './fields.js';
import { isPassword, isTextual } from './roles.js';

const MAX_PICKER_OPTIONS = 5000;
const MAX_PICKER_LABEL_CHARS = 120;
const PICKED_TYPES = ['date', 'datetime-local', 'month', 'week', 'time', 'color'];
/** @type {Record<string, string>} */
const KEYBOARDS = {
  text: 'text',
  textarea: 'text',
  search: 'search',
  email: 'email',
  url: 'url',
  tel: 'tel',
  number: 'decimal',
};

/** The field whose picker was last shown, and its options as they were then. */
let picked = { field: /** @type {Element | null} */ (null), options: /** @type {HTMLOptionElement[]} */ ([]) };

/** @param {Element | null} element */
function keyboardFor(element) {
  if (element && isPassword(element)) return 'password';
  if (isTextual(element)) return KEYBOARDS[element.type] ? element.inputMode || KEYBOARDS[element.type] : null;
  return element instanceof HTMLElement && element.isContentEditable ? 'text' : null;
}

/** @param {HTMLOptionElement} option */
function pickerOption(option) {
  const group = option.closest('optgroup');
  return {
    label: option.label.slice(0, MAX_PICKER_LABEL_CHARS),
    group: group?.label.slice(0, MAX_PICKER_LABEL_CHARS),
    disabled: option.matches(':disabled'),
    selected: option.selected,
  };
}

/** @param {Element | null} field */
function openPicker(field) {
  if (field instanceof HTMLInputElement && PICKED_TYPES.includes(field.type) && field.matches(':open')) {
    picked = { field, options: [] };
    return { type: field.type, value: field.value.slice(0, MAX_PICKER_LABEL_CHARS) };
  }
  if (!(field instanceof HTMLSelectElement) || !field.matches(':open')) return null;
  // The page draws this kind itself.
  if (getComputedStyle(field, '::picker(select)').appearance === 'base-select') return null;
  const shown = [...field.options].filter((option) => getComputedStyle(option).display !== 'none');
  picked = { field, options: shown.slice(0, MAX_PICKER_OPTIONS) };
  return { type: 'select', options: picked.options.map(pickerOption) };
}

export const PERSON = {
  focusOfPerson() {
    const focused = focusedElement();
    return { field: keyboardFor(focused), picker: openPicker(focused), copied: takeCopied()?.text };
  },

  revealField() {
    const focused = focusedElement();
    if (keyboardFor(focused)) focused?.scrollIntoView({ block: 'nearest', behavior: 'instant' });
  },

  /** @param {string} value */
  pick(value) {
    const { field, options } = picked;
    picked = { field: null, options: [] };
    if (field instanceof HTMLInputElement) return void setFormatted(field, value);
    const option = options[Number(value)];
    if (!field || !option || !field.contains(option) || option.selected || option.matches(':disabled')) return;
    option.selected = true;
    announce(field, 'input', 'change');
  },
};
