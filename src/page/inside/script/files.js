// Putting files into a page. Their bytes come a piece at a time, so no path on the browser's host is ever named.

import { plain, queryAll } from './dom.js';
import { announce } from './fields.js';
import { Hindrance } from './refs.js';
import { isFileInput } from './roles.js';
import { isDisabled } from './things.js';
import { dropZones } from './unseen.js';

/** @type {{name: string, type: string, parts: Blob[]}[]} */
let staged = [];

/** @param {{name: string, type: string}[]} files */
export function stageFiles(files) {
  staged = files.map((file) => ({ ...file, parts: [] }));
}

/** @type {(index: number, base64: string) => void} */
export function stageBytes(index, base64) {
  staged[index]?.parts.push(new Blob([Uint8Array.fromBase64(base64)]));
}

/**
 * What takes files on an element's behalf: a file input, or else the element itself if it takes drops.
 * @param {Element} element
 */
export function receiverFor(element) {
  const own = element instanceof HTMLLabelElement ? element.control : element;
  if (isFileInput(own)) return own;
  const inner = queryAll(element, 'input[type=file]');
  return (inner.length === 1 && inner[0]) || (dropZones.has(element) ? element : null);
}

/**
 * @param {Element} receiver
 * @param {number} sentBytes The driver does not wait to hear that the last of them were staged.
 * @returns {'taken' | 'onlyOne'}
 */
export function deliverFiles(receiver, sentBytes) {
  const dataTransfer = new DataTransfer();
  for (const { name, type, parts } of staged.splice(0)) dataTransfer.items.add(new File(parts, name, { type }));
  const stagedBytes = [...dataTransfer.files].reduce((sum, file) => sum + file.size, 0);
  if (stagedBytes !== sentBytes) throw new Error('The files did not arrive whole.');
  if (isDisabled(receiver)) throw new Hindrance('disabled');
  if (isFileInput(receiver)) {
    if (dataTransfer.files.length > 1 && !receiver.multiple) return 'onlyOne';
    receiver.files = dataTransfer.files;
    announce(receiver, 'input', 'change');
  } else {
    for (const type of ['dragenter', 'dragover', 'drop']) {
      plain(receiver).dispatchEvent(
        new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true, composed: true }),
      );
    }
  }
  return 'taken';
}
