// Line icons on a 20 by 20 grid.

import { svg } from './dom.js';

const PATHS = {
  back: 'M16 10H4m5-5-5 5 5 5',
  forward: 'M4 10h12m-5-5 5 5-5 5',
  reload: 'M16 10a6 6 0 1 1-1.9-4.4L16 7.5m0-4v4h-4',
  chevron: 'm12 5-5 5 5 5',
  lock: 'M5 9h10v7.5H5zm2 0V6.5a3 3 0 0 1 6 0V9',
  warning: 'M10 3.5 17.5 16h-15zM10 8.5v3m0 2.2v.1',
  globe: 'M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM3 10h14M10 3c-3.5 4-3.5 10 0 14 3.5-4 3.5-10 0-14',
  plus: 'M10 5v10M5 10h10',
  close: 'm6 6 8 8m0-8-8 8',
  check: 'm4.5 10.5 3.5 3.5 7.5-8',
  pointer: 'm4.5 3.5 4.5 13 2-5.5 5.5-2z',
  person: 'M10 3.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM4 16.5c.5-5.5 11.5-5.5 12 0',
  agent: 'M4 7h12v9H4zm6 0V3.5m-2.5 7.5v1m5-1v1',
  keyboard: 'M2.5 5.5h15v9h-15zM6 8.5h.1m2.6 0h.1m2.5 0h.1m2.5 0h.1M7 11.7h6',
  fit: 'M6 2.5h8v15H6zm3.5 12.5h1',
  expand: 'M12 4h4v4m0-4-4.5 4.5M8 16H4v-4m0 4 4.5-4.5',
  clean: 'M9 3.5c.6 4 1.5 5 5.5 5.5-4 .6-5 1.5-5.5 5.5-.6-4-1.5-5-5.5-5.5 4-.6 5-1.5 5.5-5.5zM15.5 13.5v4m-2-2h4',
  clock: 'M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zm0 3.5V10l2.5 1.5',
  leave: 'M8 4H4v12h4m5-9.5 3.5 3.5-3.5 3.5m3.5-3.5H8',
  trash: 'M4 6h12M8 6V4h4v2M5.5 6l.7 10.5h7.6L14.5 6',
  window: 'M3 4h14v12H3zm0 3.5h14',
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  svg('svg', { class: 'icon', viewBox: '0 0 20 20', 'aria-hidden': 'true' }, svg('path', { d: PATHS[name] }));
