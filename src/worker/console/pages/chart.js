// Each day's use as a bar, under a line of all use so far and the credit that it climbs toward.

import { h, svg } from '../dom.js';
import { duration } from '../time.js';

/** Steps for the axis, in minutes. Longer ones are these many hours times a power of ten. */
const STEPS = [1 / 12, 0.25, 0.5, 1, 2, 5, 10, 15, 30];
const HOUR_STEPS = [1, 2, 5];
const GRID_LINES = 4;
/** Credit of more than this many times the use is left off, as it would flatten all else. */
const MAX_HEADROOM = 5;

/** @typedef {{start: number, usedMs: number}} Day */

/** @param {number} maxMs */
function axisStep(maxMs) {
  const hours = Array.from({ length: 10 }, (_, power) => HOUR_STEPS.map((step) => 60 * step * 10 ** power));
  const steps = [...STEPS, ...hours.flat()].map((minutes) => minutes * 60_000);
  return steps.find((step) => step * GRID_LINES >= maxMs) ?? maxMs;
}

/** @param {number} start */
const dayName = (start) => new Date(start).toLocaleDateString([], { month: 'short', day: 'numeric' });

/** @type {(totals: {settledMs: number, heldMs: number, creditMs: number}) => HTMLElement} */
export function creditMeter({ settledMs, heldMs, creditMs }) {
  const whole = Math.max(creditMs, settledMs + heldMs, 1);
  /** @type {(kind: string, ms: number) => HTMLElement} */
  function share(kind, ms) {
    const element = h('span', kind);
    element.style.width = `${(100 * ms) / whole}%`;
    return element;
  }
  return h('div', { className: 'meter', ariaHidden: 'true' }, share('used', settledMs), share('held', heldMs));
}

/** @type {(days: Day[], totals: {settledMs: number, creditMs: number | null}) => HTMLElement} */
export function usageChart(days, { settledMs, creditMs }) {
  let total = Math.max(0, settledMs - days.reduce((sum, day) => sum + day.usedMs, 0));
  const totals = [total, ...days.map((day) => (total += day.usedMs))];
  const ceiling = creditMs !== null && creditMs <= MAX_HEADROOM * total ? creditMs : null;
  const step = axisStep(Math.max(total, ceiling ?? 0));
  /** @param {number} ms */
  const y = (ms) => 100 - (100 * ms) / (step * GRID_LINES);
  const width = 100 / days.length;
  /** @type {(ms: number, kind: string) => SVGElement} */
  const level = (ms, kind) => svg('line', { class: kind, x1: 0, x2: 100, y1: y(ms), y2: y(ms) });
  const levels = Array.from({ length: GRID_LINES + 1 }, (_, line) => (GRID_LINES - line) * step);
  const points = totals.map((ms, index) => `${index * width},${y(ms)}`).join(' ');

  const label = `${duration(total)} used${creditMs === null ? '' : ` of ${duration(creditMs)}`}`;
  const plot = svg(
    'svg',
    { viewBox: '0 0 100 100', preserveAspectRatio: 'none', role: 'img', 'aria-label': label },
    ...levels.map((ms) => level(ms, 'grid')),
    svg('polygon', { class: 'area', points: `0,100 ${points} 100,100` }),
    svg('polyline', { class: 'total', points }),
    ceiling !== null && level(ceiling, 'credit'),
    ...days.map(({ start, usedMs }, index) =>
      svg(
        'g',
        {},
        svg('title', {}, `${dayName(start)}: ${duration(usedMs)}`),
        svg('rect', { class: 'column', x: index * width, width, y: 0, height: 100 }),
        svg('rect', {
          class: 'bar',
          x: (index + 0.2) * width,
          width: 0.6 * width,
          y: y(usedMs),
          height: 100 - y(usedMs),
        }),
      ),
    ),
  );
  const marked = [days[0], days[days.length >> 1], days[days.length - 1]];
  const keys = [
    h('span', 'key bar', 'Each day'),
    h('span', 'key total', 'In all'),
    ceiling !== null && h('span', 'key credit', 'Credit'),
  ];
  return h(
    'figure',
    'chart',
    h('div', 'y-axis', ...levels.map((ms) => h('span', {}, ms ? duration(ms).replace('.0', '') : '0'))),
    plot,
    h('div', 'x-axis', ...marked.map(({ start }) => h('span', {}, dayName(start)))),
    h('figcaption', {}, ...keys),
  );
}
