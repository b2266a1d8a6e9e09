// A team's secrets and profiles. Values go in, and no route gives them back.

import { path } from '../api.js';
import { fill, h } from '../dom.js';
import { icon } from '../icons.js';
import { dateAndTime } from '../time.js';
import { ask, button, card, field, iconButton, messageOf, table } from '../widgets.js';

/** @param {HTMLTextAreaElement | HTMLInputElement} input */
export const linesOf = (input) => input.value.split(/[\s,]+/).filter(Boolean);

/**
 * @typedef {object} Shelf
 * @property {'secrets' | 'profiles'} name
 * @property {string[]} heads
 * @property {(item: any) => string[]} cells
 * @property {string} loss What deleting one does.
 * @property {string} adding The label of the button that adds one.
 * @property {() => {fields: HTMLElement[], body: () => unknown}} form
 */

/** @type {(api: import('../api.js').Api, shelf: Shelf) => HTMLElement[]} */
function shelfOf(api, { name: shelf, heads, cells, loss, adding, form }) {
  const list = h('div');

  /** @type {(method: string, name: string, body?: unknown) => Promise<void>} */
  const change = (method, name, body) => api.team(method, path`/${shelf}/${name}`, body).then(refresh);

  /** @param {{name: string, updatedAt: number}} item */
  function row(item) {
    const act = () => change('DELETE', item.name);
    const remove = () => ask({ title: `Delete ${item.name}?`, text: loss, verb: 'Delete', tone: 'danger', act });
    const deletion = iconButton('trash', `Delete ${item.name}`, remove);
    return [h('b', {}, item.name), ...cells(item), dateAndTime(item.updatedAt), deletion];
  }

  async function refresh() {
    const { [shelf]: items } = await api.team('GET', path`/${shelf}`);
    fill(
      list,
      items.length > 0 ? table(['Name', ...heads, 'Changed', ''], items.map(row)) : h('p', 'muted', 'None yet.'),
    );
  }

  function add() {
    const name = h('input', { required: true, autocapitalize: 'off', spellcheck: false, pattern: '.*\\S.*' });
    const { fields, body } = form();
    ask({
      title: adding,
      fields: [field('Name', name, 'It replaces any that has this name.'), ...fields],
      verb: 'Save',
      act: async () => change('PUT', name.value.trim(), await body()),
    });
  }

  refresh().catch((error) => fill(list, h('p', 'problem', messageOf(error))));
  return [list, h('div', 'buttons', button('button', add, icon('plus'), adding))];
}

/** @type {Shelf} */
const SECRETS = {
  name: 'secrets',
  heads: ['Kind', 'Hosts'],
  cells: ({ otp, hosts }) => [otp ? 'One-time codes' : 'Value', hosts.join(', ')],
  loss: 'Agents will no longer be able to fill it in. It cannot be brought back.',
  adding: 'Add a secret',
  form() {
    const value = h('input', { type: 'password', required: true, autocomplete: 'new-password' });
    const isSeed = h('input', { type: 'checkbox' });
    const hosts = h('input', {
      required: true,
      autocapitalize: 'off',
      placeholder: 'login.example.com, *.example.org',
    });
    return {
      fields: [
        field('Value', value, 'It is never shown again.'),
        h('label', 'check', isSeed, 'It is the seed of one-time codes'),
        field('Hosts', hosts, 'It can be typed only into their pages.'),
      ],
      body: () => ({ [isSeed.checked ? 'otp' : 'value']: value.value, hosts: linesOf(hosts) }),
    };
  },
};

/** @type {Shelf} */
const PROFILES = {
  name: 'profiles',
  heads: ['Cookies', 'Sites with storage'],
  cells: ({ cookies, origins }) => [`${cookies}`, `${origins}`],
  loss: 'The next lease on it will be signed out of everything.',
  adding: 'Import a profile',
  form() {
    const file = h('input', { type: 'file', required: true, accept: '.json,application/json' });
    return {
      fields: [field('File', file, 'A storageState file, as Playwright saves it.')],
      body: () => new Response(file.files?.[0]).json().catch(() => Promise.reject(new Error('That file is not JSON.'))),
    };
  },
};

/** @param {import('../api.js').Api} api */
export const secretsCard = (api) =>
  card('Secrets', 'An agent can fill these in by name, and never sees them.', ...shelfOf(api, SECRETS));

/** @param {import('../api.js').Api} api */
export const profilesCard = (api) =>
  card('Profiles', 'Logins that last from one lease to the next.', ...shelfOf(api, PROFILES));
