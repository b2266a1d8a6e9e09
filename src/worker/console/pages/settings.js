// What an admin sets for a team: its limits and host lists, and then its secrets and profiles.

import { fill, h } from '../dom.js';
import { card, emptyState, field, form, messageOf, submitButton, toast } from '../widgets.js';
import { linesOf, profilesCard, secretsCard } from './vault.js';

const HOUR_MS = 3_600_000;

/** @typedef {{maxConcurrent: number, creditMs: number | null, allowHosts: string[] | null, denyHosts: string[]}} Settings */

/** @typedef {(change: Partial<Record<keyof Settings, unknown>>) => Promise<void>} Save */

/** @type {(save: Save, settings: Settings) => HTMLElement} */
function limitsCard(save, { maxConcurrent, creditMs }) {
  const cap = h('input', { type: 'number', min: '0', defaultValue: `${maxConcurrent}` });
  const hours = creditMs === null ? '' : `${Number((creditMs / HOUR_MS).toFixed(3))}`;
  const credit = h('input', { type: 'number', min: '0', step: 'any', placeholder: 'No limit', defaultValue: hours });
  /**
   * A field that was left alone is not sent, since it may show a default or a rounded number.
   * @type {(input: HTMLInputElement, unit: number) => number | null | undefined}
   */
  const edited = ({ value, defaultValue }, unit) =>
    value === defaultValue ? undefined : value === '' ? null : Math.round(Number(value) * unit);
  async function submit() {
    await save({ maxConcurrent: edited(cap, 1), creditMs: edited(credit, HOUR_MS) });
    for (const input of [cap, credit]) input.defaultValue = input.value;
  }
  const fields = h(
    'div',
    'pair',
    field('Leases at once', cap, 'Empty means the service’s default.'),
    field('Credit, in hours', credit, 'All browser time ever granted, with what has been used.'),
  );
  return card(
    'Limits',
    'Lowering one affects only what is admitted next.',
    form(submit, [fields], [submitButton('Save limits')]),
  );
}

/** @type {(save: Save, settings: Settings) => HTMLElement} */
function hostsCard(save, { allowHosts, denyHosts }) {
  /** @param {string[] | null} hosts */
  const list = (hosts) =>
    h('textarea', {
      rows: 4,
      spellcheck: false,
      value: hosts?.join('\n') ?? '',
      placeholder: 'example.com\n*.example.com',
    });
  const [allow, deny] = [list(allowHosts), list(denyHosts)];
  const restricts = h('input', { type: 'checkbox', checked: allowHosts !== null });
  restricts.onchange = () => (allow.disabled = !restricts.checked);
  allow.disabled = !restricts.checked;
  const submit = () => save({ allowHosts: restricts.checked ? linesOf(allow) : null, denyHosts: linesOf(deny) });
  const fields = [
    h(
      'div',
      'pair',
      field('Allowed hosts', allow, 'One a line.'),
      field('Denied hosts', deny, 'These win over allowed ones.'),
    ),
    h('label', 'check', restricts, 'Permit only the allowed hosts'),
  ];
  return card('Hosts', 'A change binds open leases too.', form(submit, fields, [submitButton('Save hosts')]));
}

/** @type {(api: import('../api.js').Api) => import('../main.js').Page} */
export function settingsPage(api) {
  const body = h('div', 'stack');
  const version = {};
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  /** Each waits for the version that the one before it made. @type {Save} */
  async function save(change) {
    const send = () => api.team('PATCH', '', change, version);
    await (last = last.then(send, send));
    toast('Saved.');
  }
  api.team('GET', '', undefined, version).then(
    (settings) =>
      fill(body, limitsCard(save, settings), hostsCard(save, settings), secretsCard(api), profilesCard(api)),
    (error) => fill(body, emptyState('warning', 'Settings could not be read', messageOf(error))),
  );
  return { element: h('main', 'sheet', h('div', 'stack', h('h1', {}, 'Settings'), body)) };
}
