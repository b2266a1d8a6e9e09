// The tabs and the address. They lie outside the picture, where no page can draw.

import { h, redraw } from '../dom.js';
import { icon } from '../icons.js';
import { ask, button, field, iconButton } from '../widgets.js';

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {boolean} selected
 * @property {string | null} origin
 * @property {string} url
 * @property {string | null} title
 * @property {boolean} loading
 * @property {boolean} crashed
 * @property {import('./prompts.js').Dialog | null} dialog
 */

/** @param {Tab} tab */
function address({ origin, url }) {
  if (!origin)
    return [
      icon('globe'),
      h('span', 'origin', h('bdi', {}, url.startsWith('about:') ? 'Blank page' : 'Unknown origin')),
    ];
  const isSecure = origin.startsWith('https:');
  return [
    Object.assign(h('span', isSecure ? 'secure' : 'insecure', icon(isSecure ? 'lock' : 'warning')), {
      title: isSecure ? 'Encrypted' : 'Not encrypted',
    }),
    h('span', 'origin', h('bdi', {}, origin)),
    h('span', 'rest', url.startsWith(`${origin}/`) ? url.slice(origin.length).replace(/^\/$/, '') : ''),
  ];
}

/**
 * @param {(command: object, tab?: string) => unknown} command
 * @param {HTMLElement[]} extras Buttons for the end of the bar.
 */
export function toolbar(command, extras) {
  const strip = h('div', 'tabs');
  let url = '';

  function goTo() {
    const input = h('input', {
      required: true,
      value: url,
      inputMode: 'url',
      autocapitalize: 'off',
      spellcheck: false,
    });
    const typed = () => input.value.trim();
    const act = () => command({ navigate: { url: /^[a-z]+:\/\//i.test(typed()) ? typed() : `https://${typed()}` } });
    ask({
      title: 'Go to an address',
      fields: [field('Address', input, 'The team’s host lists apply.')],
      verb: 'Go',
      act,
    });
    input.select();
  }

  const bar = button('address', goTo);
  const steps = /** @type {const} */ (['back', 'forward', 'reload']).map((history) => {
    const label = history[0].toUpperCase() + history.slice(1);
    return Object.assign(
      iconButton(history, label, () => command({ navigate: { history } })),
      { name: history },
    );
  });

  /** @type {(tab: Tab, inControl: boolean) => HTMLElement} */
  function tabOf({ id, selected, title, origin, loading, dialog }, inControl) {
    const name = title ?? origin ?? 'New tab';
    const mark = loading ? h('span', 'spinner') : icon(dialog ? 'warning' : 'globe');
    const label = button('tab-name', () => command({ select: {} }, id), mark, h('span', {}, name));
    Object.assign(label, { title: origin ?? '', disabled: !inControl });
    const close = inControl && iconButton('close', `Close ${name}`, () => command({ close: {} }, id));
    return h('div', { className: 'tab', ariaCurrent: selected ? 'true' : null }, label, close);
  }

  return {
    element: h('div', 'toolbar', strip, h('div', 'address-row', ...steps, bar, ...extras)),

    /** @type {(tabs: Tab[], inControl: boolean) => void} */
    show(tabs, inControl) {
      const selected = tabs.find((tab) => tab.selected);
      url = selected?.origin ? selected.url : '';
      for (const control of [...steps, bar]) control.disabled = !inControl;
      redraw(bar, [selected?.origin, selected?.url], () => (selected ? address(selected) : []));
      redraw(strip, [tabs, inControl], () => [
        ...tabs.map((tab) => tabOf(tab, inControl)),
        inControl && iconButton('plus', 'New tab', () => command({ open: {} })),
      ]);
    },
  };
}
