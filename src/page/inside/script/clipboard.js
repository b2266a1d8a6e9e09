// Copy, cut and paste without the browser's clipboard, which all of its contexts share.

import { focusedElement, lineage, plain, textOf } from './dom.js';
import { isMasked, isTextual } from './roles.js';
import { expectTyping, keepWhole } from './secrets.js';

const MAX_COPIED_CHARS = 200_000;
const MAX_AROUND_CHARS = 2_000_000;
const EVENT = { bubbles: true, cancelable: true, composed: true };

/** @type {{text: string, around: string} | undefined} */
let copied;

/**
 * @param {string} text
 * @param {string} around What it was selected from, which is searched for secrets.
 */
export function noteCopied(text, around = '') {
  copied = { text: text.slice(0, MAX_COPIED_CHARS), around: around.slice(0, MAX_AROUND_CHARS) };
}

/** All the text of the block that holds the selection. */
function aroundSelection() {
  const selection = getSelection();
  const common = selection?.rangeCount ? selection.getRangeAt(0).commonAncestorContainer : null;
  const path = lineage(common instanceof Element ? common : (common?.parentElement ?? null));
  const block = path.find((each) => !getComputedStyle(each).display.startsWith('inline'));
  return textOf(block ?? document.documentElement);
}

export function takeCopied() {
  const text = copied;
  copied = undefined;
  return text;
}

/** @type {(event: Event, to?: Element) => boolean} Whether the page left the event to the browser. */
const offer = (event, to = focusedElement() ?? document.documentElement) => plain(to).dispatchEvent(event);

/**
 * Gives the text, if the page does the copying itself.
 * @type {(type: 'copy' | 'cut', to?: Element) => string | undefined}
 */
export function offerCopy(type, to) {
  const clipboardData = new DataTransfer();
  const isLeft = offer(new ClipboardEvent(type, { ...EVENT, clipboardData }), to);
  return isLeft ? undefined : clipboardData.getData('text/plain');
}

/**
 * Tells whether the page did the pasting itself.
 * @type {(text: string, to?: Element) => boolean}
 */
export function offerPaste(text, to) {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  return !offer(new ClipboardEvent('paste', { ...EVENT, clipboardData }), to);
}

/** @param {'copy' | 'cut'} type */
export function copy(type) {
  const focused = focusedElement();
  if (lineage(focused).some(isMasked)) return;
  const around = isTextual(focused) ? focused.value : aroundSelection();
  const pagesOwn = offerCopy(type);
  if (pagesOwn !== undefined) return noteCopied(pagesOwn, around);
  const inField = isTextual(focused) && focused.value.slice(focused.selectionStart ?? 0, focused.selectionEnd ?? 0);
  const selected = inField || getSelection()?.toString();
  if (!selected) return;
  noteCopied(selected, around);
  if (type === 'cut') document.execCommand('delete');
}

/** @param {string} text */
function paste(text) {
  // The command below sends no `beforeinput`.
  expectTyping();
  keepWhole(new InputEvent('beforeinput', { inputType: 'insertFromPaste' }));
  if (!offerPaste(text) && text) document.execCommand('insertText', false, text);
}

/**
 * Plays a chord to the page, since the real keys would reach the real clipboard.
 * @type {(command: 'copy' | 'cut' | 'paste', key: KeyboardEventInit, text: string) => void}
 */
export function playChord(command, key, text) {
  if (offer(new KeyboardEvent('keydown', { ...EVENT, ...key }))) {
    if (command === 'paste') paste(text);
    else copy(command);
  }
  offer(new KeyboardEvent('keyup', { ...EVENT, ...key }));
}
