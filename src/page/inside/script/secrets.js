// Fields that hold a secret: what a person types into one, and what the agent may do to one.

import { childrenOf, focusedElement, isSealed, lineage, plain, queryAll, seal, textOf } from './dom.js';
import { isMasked, isPassword, isTextual } from './roles.js';

const PROTECT_MS = 10_000;
const MAX_PASSWORD_CHARS = 4096;
const NEAR_CHARS = 8192;
const MAX_TESTED_CHARS = 1_000_000;

let protectedUntil = 0;
let isTypingDue = false;
/**
 * The password that is being typed.
 * @type {{id: number, field: Element} | undefined}
 */
let entry;

/**
 * Gives the text of a focused input that is not masked, since the page may have put a secret there.
 * @param {boolean} isAgents Whether the input that follows is the agent's, in a lease that has met a secret.
 */
export function protect(isAgents) {
  protectedUntil = isAgents ? performance.now() + PROTECT_MS : 0;
  const field = isAgents && focusedElement();
  return field instanceof HTMLInputElement && !isMasked(field) ? field.value.slice(0, MAX_TESTED_CHARS) : '';
}

export const sealFocused = () => void seal(focusedElement() ?? document.documentElement);

/**
 * Half of a secret could not be masked where the page repeats it, so an edit adds to its end or replaces all of it.
 * @param {InputEvent} event
 */
export function keepWhole(event) {
  const field = performance.now() < protectedUntil && lineage(focusedElement()).find(isMasked);
  if (!field || (field instanceof HTMLInputElement && event.inputType === 'insertLineBreak')) return;
  const selected = getSelection()?.toString() ?? '';
  const isInsertion = event.inputType.startsWith('insert');
  if (isInsertion && !selected) return getSelection()?.modify('move', 'forward', 'documentboundary');
  const whole = isTextual(field) ? field.value : plain(field).textContent;
  // A longer text may be someone's work, and is not thrown away for the sake of one key.
  const mayReplace = field instanceof HTMLInputElement || selected.trim().length >= whole.trim().length;
  if (mayReplace && (isInsertion || event.inputType.startsWith('delete'))) selectAll(field);
  else event.preventDefault();
}

/**
 * The text just before an element, its own start and end, and the text just after it.
 * @param {Element} element
 */
export function surroundings(element) {
  let [before, after] = ['', ''];
  const path = lineage(element);
  for (const [index, parent] of path.slice(1).entries()) {
    const siblings = childrenOf(parent);
    const place = siblings.indexOf(path[index] ?? element);
    if (before.length < NEAR_CHARS) before = siblings.slice(0, Math.max(place, 0)).map(textOf).join('') + before;
    if (after.length < NEAR_CHARS)
      after += siblings
        .slice(place + 1)
        .map(textOf)
        .join('');
  }
  const own = textOf(element);
  return [before.slice(-NEAR_CHARS), own.slice(0, NEAR_CHARS), own.slice(-NEAR_CHARS), after.slice(0, NEAR_CHARS)];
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

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function noteEntry(field) {
  seal(field);
  entry = { id: entry?.field === field ? entry.id : Math.random(), field };
  report(entry.id, field.value.slice(0, MAX_PASSWORD_CHARS));
}

/** A page's own `execCommand` sends a trusted `input` too, but nothing before it. */
export function expectTyping() {
  isTypingDue = true;
}

/** @param {Event} event */
function noteTyping(event) {
  const field = focusedElement();
  if (!event.isTrusted || !isTextual(field) || !isPassword(field)) return;
  if (event.type === 'input' && isTypingDue) noteEntry(field);
  isTypingDue = event.type === 'beforeinput';
  // The page has taken the last one and cleared the field.
  if (isTypingDue && !field.value) endEntry();
}

/** @param {DragEvent} event */
function refuseTextDrag(event) {
  const isSelection = !(event.target instanceof HTMLElement) || !plain(event.target).draggable;
  if (isSelection && performance.now() < protectedUntil) event.preventDefault();
}

/**
 * An entry may have begun before this script did, on an earlier connection.
 * @param {Event} event
 */
function noteSubmitting(event) {
  if (!event.isTrusted || (event instanceof KeyboardEvent && event.key !== 'Enter')) return;
  const field = focusedElement();
  if (isTextual(field) && isSealed(field) && isPassword(field) && field.value) noteEntry(field);
  if (event instanceof KeyboardEvent) return endEntry();
  // It may be on a button that shows the password, in a shadow root, which `observeTypes` does not reach.
  for (const root of event.composedPath())
    if (root instanceof ShadowRoot) root.querySelectorAll('input').forEach(isPassword);
}

/** Safe to repeat. */
export function listenForSecrets() {
  addEventListener('beforeinput', keepWhole, true);
  for (const type of ['beforeinput', 'input']) addEventListener(type, noteTyping, true);
  addEventListener('dragstart', refuseTextDrag, true);
  for (const type of ['keydown', 'pointerdown']) addEventListener(type, noteSubmitting, true);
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
      if (localName === 'value' && value && isMasked(element)) return null;
      values.push(value);
    }
  }
  return values.join('').length > MAX_TESTED_CHARS ? null : values;
}
