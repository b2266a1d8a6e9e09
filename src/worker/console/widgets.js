// The controls that every page uses.

import { h } from './dom.js';
import { icon } from './icons.js';

const TOAST_MS = 6000;
const MAX_TOASTS = 3;

/** @typedef {import('./dom.js').Child} Child */

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {string} text */
export function toast(text) {
  const shelf = /** @type {HTMLElement} */ (document.getElementById('toasts'));
  if ([...shelf.children].some((shown) => shown.textContent === text)) return;
  if (shelf.children.length === MAX_TOASTS) shelf.firstElementChild?.remove();
  const note = shelf.appendChild(h('p', 'toast', text));
  setTimeout(() => note.remove(), TOAST_MS);
}

/**
 * It is disabled while `act` runs, and tells of a failure.
 * @type {(className: string, act: () => unknown, ...children: Child[]) => HTMLButtonElement}
 */
export function button(className, act, ...children) {
  const element = h('button', { type: 'button', className }, ...children);
  element.onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = 'true';
    try {
      await act();
    } catch (error) {
      toast(messageOf(error));
    }
    element.ariaBusy = null;
  };
  return element;
}

/** @type {(name: import('./icons.js').Icon, label: string, act: () => unknown) => HTMLButtonElement} */
export const iconButton = (name, label, act) =>
  Object.assign(button('icon-button', act, icon(name)), { title: label, ariaLabel: label });

/** @type {(label: string, control: HTMLElement, hint?: string) => HTMLElement} */
export const field = (label, control, hint) =>
  h('label', 'field', h('span', 'label', label), control, hint && h('span', 'hint', hint));

/**
 * If `submit` fails, the form says why and keeps what was typed.
 * @type {(submit: () => unknown, fields: Child[], buttons: Child[]) => HTMLFormElement}
 */
export function form(submit, fields, buttons) {
  const problem = h('p', { className: 'problem', role: 'alert' });
  const element = h('form', 'form', ...fields, problem, h('div', 'buttons', ...buttons));
  element.onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = 'true';
    problem.textContent = '';
    try {
      await submit();
    } catch (error) {
      problem.textContent = messageOf(error);
    }
    element.ariaBusy = null;
  };
  return element;
}

/** @type {(label: string, tone?: string) => HTMLButtonElement} */
export const submitButton = (label, tone = 'primary') => h('button', `button ${tone}`, label);

/**
 * Asks before doing something, in a modal form.
 * @param {{title: string, text?: string, fields?: Child[], verb: string, tone?: string, act: () => unknown}} question
 */
export function ask({ title, text, fields = [], verb, tone, act }) {
  const dialog = h('dialog', { className: 'modal', ariaLabel: title, onclose: () => dialog.remove() });
  async function submit() {
    await act();
    dialog.close();
  }
  const buttons = [button('button', () => dialog.close(), 'Cancel'), submitButton(verb, tone)];
  dialog.append(form(submit, [h('h2', {}, title), text && h('p', 'muted', text), ...fields], buttons));
  document.body.appendChild(dialog).showModal();
}

/** @type {(name: import('./icons.js').Icon, title: string, text: string) => HTMLElement} */
export const emptyState = (name, title, text) =>
  h('div', 'empty', h('span', 'emblem', icon(name)), h('h2', {}, title), h('p', 'muted', text));

/** @type {(title: string, text: string, ...children: Child[]) => HTMLElement} */
export const card = (title, text, ...children) =>
  h('section', 'card', h('header', {}, h('h2', {}, title), text && h('p', 'muted', text)), ...children);

/** @type {(heads: string[], rows: Child[][]) => HTMLElement} */
export function table(heads, rows) {
  const head = h('thead', {}, h('tr', {}, ...heads.map((text) => h('th', {}, text))));
  const body = h('tbody', {}, ...rows.map((cells) => h('tr', {}, ...cells.map((cell) => h('td', {}, cell)))));
  return h('div', 'table', h('table', {}, head, body));
}
