// What a browser draws outside the page, and so no picture holds: dialogs, select lists and date pickers.

import { fill, h } from '../dom.js';
import { icon } from '../icons.js';
import { button, form, submitButton } from '../widgets.js';

/** A longer list gets a search box. */
const MAX_UNSEARCHED = 12;

/** @typedef {{origin: string | null, kind: string, message: string, suggestion: string}} Dialog */
/** @typedef {{label: string, group?: string, disabled: boolean, selected: boolean}} Option */
/** @typedef {{type: string, value?: string, options?: Option[]}} Picker */

/** @type {(dialog: Dialog, answer?: (answer: {accept: boolean, text?: string}) => void) => HTMLElement} */
export function dialogPrompt({ origin, kind, message, suggestion }, answer) {
  const isLeaving = kind === 'beforeunload';
  const input = kind === 'prompt' && answer ? h('input', { value: suggestion, ariaLabel: 'Your answer' }) : undefined;
  const words = [
    h('h2', {}, isLeaving ? 'Leave this page?' : `${origin ?? 'A frame of no origin'} says`),
    h('p', 'said', isLeaving ? 'Changes that you made may not be saved.' : message),
  ];
  const buttons = answer
    ? [
        kind !== 'alert' && button('button', () => answer({ accept: false }), 'Cancel'),
        submitButton(isLeaving ? 'Leave' : 'OK'),
      ]
    : [h('span', 'hint', 'Whoever has control can answer.')];
  const body = form(() => answer?.({ accept: true, text: input?.value }), [...words, input], buttons);
  return h('div', { className: 'prompt', role: 'alertdialog', ariaLabel: 'A dialog of the page' }, body);
}

/**
 * @param {Picker} picker
 * @param {(value?: string) => void} done Given nothing if the member backs out.
 */
export function pickerPrompt({ type, value, options }, done) {
  const input = h('input', { type, value, ariaLabel: 'Value' });
  const buttons = [button('button', () => done(), 'Cancel'), submitButton('Set')];
  const body = options ? optionList(options, done) : form(() => done(input.value), [input], buttons);
  const element = h('div', { className: 'prompt', role: 'dialog', ariaLabel: 'Choose' }, body);
  element.onkeydown = ({ key }) => void (key === 'Escape' && done());
  return element;
}

/** @type {(options: Option[], done: (value: string) => void) => HTMLElement} */
function optionList(options, done) {
  const rows = options.map(({ label, group, disabled, selected }, index) => {
    const row = button(
      'option',
      () => done(`${index}`),
      h('span', {}, label),
      group && h('small', {}, group),
      selected && icon('check'),
    );
    return Object.assign(row, { disabled, role: 'option', ariaSelected: `${selected}` });
  });
  const list = h('div', { className: 'options', role: 'listbox' }, ...rows);
  const search = h('input', { type: 'search', placeholder: 'Search', ariaLabel: 'Search the options' });
  search.oninput = () => {
    const wanted = search.value.trim().toLowerCase();
    fill(list, ...rows.filter((_, index) => options[index].label.toLowerCase().includes(wanted)));
  };
  const element = h('div', 'picker', options.length > MAX_UNSEARCHED && search, list);
  element.onkeydown = (event) => {
    const choices = rows.filter((row) => row.isConnected && !row.disabled);
    const at = choices.findIndex((row) => row === event.target);
    if (event.key === 'ArrowDown') choices[at + 1]?.focus();
    else if (event.key === 'ArrowUp') (choices[at - 1] ?? search).focus();
    else if (event.key === 'Enter' && at < 0) choices[0]?.click();
    else return;
    event.preventDefault();
  };
  return element;
}

/**
 * Moves a prompt from the top of its overlay to just under a point, as far as there is room.
 * @type {(prompt: HTMLElement, point: {clientX: number, clientY: number}) => void}
 */
export function placePrompt(prompt, { clientX, clientY }) {
  const [box, room] = [prompt.getBoundingClientRect(), prompt.parentElement?.getBoundingClientRect()];
  if (!room) return;
  const margin = box.top - room.top;
  const sideways = Math.max(0, box.left - room.left - margin);
  const x = Math.max(-sideways, Math.min(clientX - (box.left + box.width / 2), sideways));
  const y = Math.max(0, Math.min(clientY + margin - box.top, room.bottom - margin - box.bottom));
  prompt.style.translate = `${Math.round(x)}px ${Math.round(y)}px`;
}

/** @param {Element} prompt */
export function focusPrompt(prompt) {
  const chosen = prompt.querySelector('[aria-selected=true]:enabled');
  const first = prompt.querySelector('input') ?? chosen ?? prompt.querySelector('.primary, .option:enabled');
  if (chosen?.parentElement instanceof HTMLElement && chosen instanceof HTMLElement) {
    chosen.parentElement.scrollTop = chosen.offsetTop - chosen.parentElement.clientHeight / 2;
  }
  if (first instanceof HTMLElement) first.focus({ preventScroll: true });
}
