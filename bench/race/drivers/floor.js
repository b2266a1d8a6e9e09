// No peer, but Chromium's own share of each row: the fewest commands, straight to a browser with the box's flags.
import { startStack } from '../../../tests/support/index.js';
import { timed } from '../../figures.js';
import { openTab } from '../../operations/raw.js';
import { startTwin } from '../../twin.js';

/** The text, and the form controls with their places in it. */
const LOOK = `document.body.innerText + [...document.querySelectorAll('input, textarea, select, button')].map((control, index) => {
  const role = { INPUT: /radio|checkbox/.exec(control.type)?.[0], SELECT: 'combobox', BUTTON: 'button' }[control.tagName];
  const name = (control.labels?.[0] ?? control).firstChild?.textContent.trim();
  return '\\n' + (role ?? 'textbox') + ' "' + name + '" [' + (control.id ||= 'control-' + index) + ']';
}).join('')`;

/** @type {(work: () => Promise<unknown>) => Promise<import('../driver.js').Answer>} */
async function answer(work) {
  let result;
  const ms = await timed(async () => (result = await work()));
  return { text: typeof result === 'string' ? result : '', ms, calls: 1, hasImage: Buffer.isBuffer(result) };
}

/** @returns {Promise<import('../driver.js').Driver>} */
export async function start() {
  const stack = await startStack();
  const twin = await startTwin(Number(stack.box?.pid)).finally(stack.stop);
  /** @type {import('../../operations/raw.js').Tab} */
  let tab;
  const look = () => tab.evaluate(LOOK);
  /** @param {string} ref */
  const click = async (ref) => tab.click(await tab.middleOf(`#${ref}`));
  /** @param {string} url */
  const open = (url) => answer(async () => (tab = await openTab(twin, url)));

  /** @param {import('../driver.js').Field} field */
  function fill({ role, ref, value }) {
    if (value === true) return click(ref);
    return role === 'combobox' ? tab.evaluate(`window['${ref}'].value = '${value}'`) : tab.fill(`#${ref}`, value);
  }

  return {
    refPattern: /\[([\w-]+)\]/,
    begin: open,
    open,
    close: () => answer(tab.close),
    navigate: (url) => answer(() => tab.goto(url).then(look)),
    snapshot: () => answer(look),
    steps: [(ref) => answer(() => click(ref).then(look))],
    submit: (fields, ref) =>
      answer(async () => {
        for (const field of fields) await fill(field);
        await tab.next('Page.loadEventFired', () => click(ref));
        return look();
      }),
    screenshot: () => answer(tab.picture),
    tools: async () => [],
    stop: twin[Symbol.asyncDispose],
  };
}
