// The team's browser time against its credit.

import { path } from '../api.js';
import { fill, h } from '../dom.js';
import { dateAndTime, duration } from '../time.js';
import { card, emptyState, messageOf, table } from '../widgets.js';
import { creditMeter, usageChart } from './chart.js';

const DAYS = 30;
const MAX_PAGES = 20;
const LISTED = 25;

/** @typedef {{kind: string, agentId: string, state: string, usedMs?: number, createdAt: number, endReason?: string}} Execution */

/** @type {(api: import('../api.js').Api, since: number) => Promise<any>} */
async function readUsage(api, since) {
  const route = path`/usage?since=${since}&limit=1000`;
  const usage = await api.team('GET', route);
  for (let pages = 1; usage.cursor && pages < MAX_PAGES; pages++) {
    const { executions, cursor } = await api.team('GET', route + path`&cursor=${usage.cursor}`);
    usage.executions.push(...executions);
    usage.cursor = cursor;
  }
  return usage;
}

/** @type {(label: string, value: string, key?: string) => HTMLElement} */
const figure = (label, value, key = '') => h('div', 'card figure', h('span', `muted ${key}`, label), h('b', {}, value));

/** @param {import('../api.js').Api} api */
async function report(api) {
  const today = new Date();
  const midnights = Array.from({ length: DAYS }, (_, day) =>
    new Date(today.getFullYear(), today.getMonth(), today.getDate() + day + 1 - DAYS).getTime(),
  );
  const { creditMs = null, heldMs, settledMs, cursor, ...usage } = await readUsage(api, midnights[0]);
  /** @type {Execution[]} */
  const executions = usage.executions;
  const days = midnights.map((start) => ({ start, usedMs: 0 }));
  for (const { createdAt, usedMs = 0 } of executions) {
    (days.findLast((day) => day.start <= createdAt) ?? days[0]).usedMs += usedMs;
  }
  const rows = executions
    .slice(0, LISTED)
    .map(({ agentId, kind, createdAt, usedMs, state, endReason }) => [
      h('b', {}, agentId),
      kind,
      dateAndTime(createdAt),
      (endReason ?? (state === 'released' ? 'never started' : 'running')).replaceAll('_', ' '),
      state === 'settled' ? duration(usedMs ?? 0) : '–',
    ]);
  const caveat = cursor ? `The bars count only the newest ${executions.length.toLocaleString()} leases and reads.` : '';
  return [
    h(
      'div',
      'figures',
      figure('Used', duration(settledMs), 'key used'),
      figure('Held by open leases', duration(heldMs), 'key held'),
      figure('Left', creditMs === null ? 'No limit' : duration(Math.max(0, creditMs - settledMs - heldMs))),
      figure('Credit', creditMs === null ? 'No limit' : duration(creditMs)),
    ),
    creditMs !== null && creditMeter({ settledMs, heldMs, creditMs }),
    card(`The last ${DAYS} days`, caveat, usageChart(days, { settledMs, creditMs })),
    rows.length > 0 && card('Latest', '', table(['Agent', 'Kind', 'Began', 'Outcome', 'Billed'], rows)),
  ];
}

/** @type {(api: import('../api.js').Api) => import('../main.js').Page} */
export function usagePage(api) {
  const body = h('div', 'stack');
  report(api).then(
    (parts) => fill(body, ...parts),
    (error) => fill(body, emptyState('warning', 'Usage could not be read', messageOf(error))),
  );
  return { element: h('main', 'sheet', h('div', 'stack', h('h1', {}, 'Usage'), body)) };
}
