// Fields that hold a secret: what a person types into one, and what the agent may do to one.

import { focusedElement, lineage, plain, queryAll } from './dom.js';
import { isMasked, isPassword, isTextual } from './roles.js';

const PROTECT_MS = 10_000;
const MAX_TESTED_CHARS = 1_000_000;

let protectedUntil = 0;
/**
 * The password that is being typed.
 * @type {{id: number, field: Element} | undefined}
 */
let entry;

/** @param {boolean} isAgents Whether the input that follows is the agent's, in a lease that has met a secret. */
export function protect(isAgents) {
  protectedUntil = isAgents ? performance.now() + PROTECT_MS : 0;
}

/**
 * Half of a secret could not be masked where the page repeats it, so an edit adds to its end or replaces all of it.
 * @param {InputEvent} event
 */
export function keepWhole(event) {
  const field = lineage(focusedElement()).find(isMasked);
  if (!field || performance.now() > protectedUntil) return;
  const isInsertion = event.inputType.startsWith('insert');
  if (!isInsertion && !event.inputType.startsWith('delete')) return event.preventDefault();
  if (isTextual(field) && isInsertion && field.selectionStart === field.value.length) return;
  if (field instanceof HTMLInputElement && event.inputType === 'insertLineBreak') return;
  selectAll(field);
}

/** @param {Element} field */
export function selectAll(field) {
  if (isTextual(field)) field.select();
  else getSelection()?.selectAllChildren(field);
}

/** @type {(id: number, value: string) => void} */
const report = (id, value) =>
  Reflect.get(globalThis, 'oysterTyped')?.(JSON.stringify({ id, value: value.toWellFormed() }));

function endEntry() {
  if (entry) report(Math.random(), '');
  entry = undefined;
}

/** @param {Event} event */
function noteTyping(event) {
  const field = focusedElement();
  if (!event.isTrusted || !isTextual(field) || !isPassword(field)) return;
  if (event.type === 'input') {
    entry = { id: entry?.field === field ? entry.id : Math.random(), field };
    report(entry.id, field.value);
  } else if (entry && !field.value) {
    // The page has taken the last one and cleared the field.
    endEntry();
  }
}

/** @param {DragEvent} event */
function refuseTextDrag(event) {
  const isSelection = !(event.target instanceof HTMLElement) || !plain(event.target).draggable;
  if (isSelection && performance.now() < protectedUntil) event.preventDefault();
}

/** @param {KeyboardEvent} event */
function endEntryOnEnter(event) {
  if (event.key === 'Enter') endEntry();
}

/** Safe to repeat. */
export function listenForSecrets() {
  addEventListener('beforeinput', keepWhole, true);
  for (const type of ['beforeinput', 'input']) addEventListener(type, noteTyping, true);
  addEventListener('dragstart', refuseTextDrag, true);
  addEventListener('keydown', endEntryOnEnter, true);
  for (const type of ['focusout', 'pagehide']) addEventListener(type, endEntry, true);
}

/**
 * The values of the attributes that a selector compares, since it could be used to spell one out. Null if that is
 * the value of a masked field, or too much to search.
 * @param {string} selector
 */
export function comparedBy(selector) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`${selector} {}`);
  const [rule] = sheet.cssRules;
  // Chromium writes it back with no comments, spaces or needless escapes. A bracket that was left open leaves no rule.
  if (!(rule instanceof CSSStyleRule) || /[\\/]/.test(rule.selectorText.replace(/"(\\.|[^"\\])*"/g, ''))) {
    return selector.includes('=') ? null : [];
  }
  const tests = rule.selectorText.matchAll(/([^\s[\]|~^$*="]+)\s*[~|^$*]?=/g);
  const names = new Set([...tests].map(([, name = '']) => name.toLowerCase()));
  const values = [];
  for (const element of names.size > 0 ? queryAll(document, '*') : []) {
    for (const { localName, value } of plain(element).attributes) {
      if (!names.has(localName.toLowerCase())) continue;
      if (localName === 'value' && isMasked(element)) return null;
      values.push(value);
    }
  }
  return values.join('').length > MAX_TESTED_CHARS ? null : values;
}
