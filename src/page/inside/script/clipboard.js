// Copy, cut and paste without the browser's clipboard, which all of its contexts share.

import { focusedElement, plain } from './dom.js';
import { isPassword, isTextual } from './roles.js';

const MAX_COPIED_CHARS = 200_000;
const EVENT = { bubbles: true, cancelable: true, composed: true };

/** @type {string | undefined} */
let copied;

/** @param {string} text */
export function noteCopied(text) {
  copied = text.slice(0, MAX_COPIED_CHARS);
}

export function takeCopied() {
  const text = copied;
  copied = undefined;
  return text;
}

/** @type {(event: Event) => boolean} Whether the page left the event to the browser. */
const offer = (event) => plain(focusedElement() ?? document.documentElement).dispatchEvent(event);

/** @param {'copy' | 'cut'} type */
export function copy(type) {
  const focused = focusedElement();
  if (focused && isPassword(focused)) return;
  const clipboardData = new DataTransfer();
  if (!offer(new ClipboardEvent(type, { ...EVENT, clipboardData })))
    return noteCopied(clipboardData.getData('text/plain'));
  const inField = isTextual(focused) && focused.value.slice(focused.selectionStart ?? 0, focused.selectionEnd ?? 0);
  const selected = inField || getSelection()?.toString();
  if (!selected) return;
  noteCopied(selected);
  if (type === 'cut') document.execCommand('delete');
}

/** @param {string} text */
function paste(text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  if (offer(new ClipboardEvent('paste', { ...EVENT, clipboardData })) && text)
    document.execCommand('insertText', false, text);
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
