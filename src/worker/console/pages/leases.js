// The team's leases, beside the one that is being watched.

import { path } from '../api.js';
import { fill, h, redraw } from '../dom.js';
import { repeat, ticking } from '../time.js';
import { emptyState, messageOf } from '../widgets.js';
import { controlBadge } from './control.js';
import { leasePage } from './lease.js';

const REFRESH_MS = 2000;

/** @typedef {import('./control.js').Lease & {createdAt: number}} Row */

/** @type {(api: import('../api.js').Api, signal: AbortSignal) => import('../main.js').Page} */
export function leasesPage(api, signal) {
  const list = h('div', 'lease-list');
  const problem = h('p', { className: 'problem', role: 'alert' });
  const detail = h('div', 'detail');
  const element = h('main', 'leases', h('nav', { className: 'rail', ariaLabel: 'Leases' }, problem, list), detail);
  /** @type {Row[] | undefined} */
  let leases;
  /** @type {string | undefined} */
  let chosen;
  let watching = new AbortController();

  /** @param {Row} lease */
  const row = (lease) =>
    h(
      'a',
      {
        className: 'lease-row',
        href: path`#/leases/${lease.leaseId}`,
        ariaCurrent: lease.leaseId === chosen ? 'true' : null,
      },
      h('span', 'line', h('b', {}, lease.agentId), ticking('age', lease.createdAt)),
      lease.reason && h('span', 'reason', lease.reason),
      h('span', 'line', controlBadge(lease, api.session), h('span', 'session', lease.sessionId)),
    );

  /** @type {(title: string, rows: Row[]) => import('../dom.js').Child} */
  const group = (title, rows) =>
    rows.length > 0 && h('section', {}, h('h2', {}, title, h('span', 'count', `${rows.length}`)), ...rows.map(row));

  function draw() {
    if (!leases) return;
    const waiting = leases.filter((lease) => lease.control === 'requested');
    const others = leases.filter((lease) => lease.control !== 'requested');
    document.title = `${waiting.length > 0 ? `(${waiting.length}) ` : ''}Oyster Browser`;
    redraw(list, [leases, chosen], () => [
      group('Waiting for you', waiting),
      group('Running', others),
      leases?.length === 0 &&
        emptyState('window', 'No open leases', 'A lease shows here as soon as an agent opens a browser.'),
    ]);
  }

  async function refresh() {
    ({ leases } = await api.team('GET', '/leases'));
    problem.textContent = '';
    if (!signal.aborted) draw();
  }

  /** @param {string} leaseId */
  function show(leaseId) {
    if (leaseId === chosen) return;
    chosen = leaseId;
    watching.abort();
    watching = new AbortController();
    element.classList.toggle('is-watching', leaseId !== '');
    const invitation = 'Choose a lease to watch it live. Those that need a person come first.';
    const changed = () => void refresh().catch(() => {});
    fill(
      detail,
      leaseId
        ? leasePage(api, leaseId, watching.signal, changed)
        : emptyState('pointer', 'Nothing in view', invitation),
    );
    draw();
  }

  signal.addEventListener('abort', () => {
    watching.abort();
    document.title = 'Oyster Browser';
  });
  void repeat(REFRESH_MS, signal, refresh, (error) => (problem.textContent = messageOf(error)));
  return { element, show };
}
