// Sees each input event before the page does, and stops one that would land on the wrong element.

import { reach } from './aim.js';
import { beginDelivery, noteDelivered, runsScripts } from './delivery.js';
import { elementAt, focusedElement, lineage, plain } from './dom.js';
import { forgetLabels, labelsOf } from './names.js';
import { isInDocument } from './refs.js';
import { controlRole } from './roles.js';

/** A call that is aborted leaves its guard behind, and a person may be next to use the page. */
const GUARD_MS = 10_000;
const GUARDED = {
  pointer: ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'auxclick', 'dblclick', 'contextmenu'],
  keys: ['keydown', 'keypress', 'beforeinput', 'keyup'],
  drop: ['drop'],
};

/**
 * `missed` input was stopped, so it is safe to send again. `unseen` input went to another frame, or nowhere.
 * @typedef {'landed' | 'missed' | 'unseen'} Verdict
 * @typedef {keyof typeof GUARDED} Input
 */

/** @type {{element: Element | null, input: Input, until: number, verdict: Verdict, clicked: boolean} | undefined} */
let guard;

/** @param {Event} event */
function inspectEvent(event) {
  // Chromium has one clipboard for all its contexts.
  if (event.type === 'paste' && event.isTrusted && Reflect.get(globalThis, 'oysterVisits') !== true)
    return swallow(event);
  if (event.isTrusted) noteDelivered(event.type);
  if (!guard || !event.isTrusted || !GUARDED[guard.input].includes(event.type) || performance.now() > guard.until)
    return;
  const { element } = guard;
  if (guard.verdict === 'unseen') guard.verdict = element && lands(event, element) ? 'landed' : 'missed';
  if (event.type === 'click' && !guard.clicked) {
    guard.clicked = true;
    if (element && slipped(event, element)) guard.verdict = 'missed';
  }
  if (guard.verdict === 'missed') swallow(event);
}

/** @type {(event: Event, element: Element) => boolean} */
function lands(event, element) {
  if (event instanceof DragEvent) return true;
  if (event instanceof MouseEvent) return Boolean(reach(elementAt(event.clientX, event.clientY), element));
  const focused = focusedElement();
  return (
    lineage(focused).includes(element) ||
    (focused !== document.body && lineage(element).some((each) => each === focused))
  );
}

/**
 * The press moved a control from under the pointer, as when a field that loses focus shows an error above it.
 * @type {(event: Event, element: Element) => boolean}
 */
function slipped(event, element) {
  if (!(event instanceof MouseEvent) || !isInDocument(element) || lands(event, element)) return false;
  // These often act on the press itself, so another would undo it.
  if (/^(option|tab|menuitem|treeitem)/.test(controlRole(element) ?? '')) return false;
  const { clientX: x, clientY: y } = event;
  forgetLabels();
  const boxes = [element, ...labelsOf(element)]
    .flatMap((face) => [...plain(face).getClientRects()])
    .filter(({ width }) => width > 1);
  return boxes.length > 0 && !boxes.some((box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** Safe to repeat, which it must be, since `document.open` removes every listener. */
export function listenFirst() {
  for (const type of ['paste', 'pointermove', ...Object.values(GUARDED).flat()])
    addEventListener(type, inspectEvent, true);
}

/**
 * @param {Element | null} element Null where the input is meant for a frame, and none of it for this document.
 * @param {Input} input
 */
export function armGuard(element, input) {
  listenFirst();
  // Where no script runs, the guard sees nothing, and nothing can move.
  const verdict = runsScripts() || !element ? 'unseen' : 'landed';
  guard = { element, input, until: performance.now() + GUARD_MS, verdict, clicked: false };
}

/** For input that the script itself plays to the page. */
export function noteLanded() {
  if (guard) guard.verdict = 'landed';
}

export function disarmGuard() {
  const verdict = guard?.verdict ?? 'unseen';
  guard = undefined;
  beginDelivery();
  return verdict;
}
