// The least that keeps an operation's promises over CDP, where the bare commands in raw.js give less than it does.
import assert from 'node:assert/strict';
import { VIEWPORT, WINDOW } from './raw.js';

/** @typedef {import('./raw.js').Tab} Tab */

/** What feeds a tab's logs. */
const LISTENING = ['Network.enable', 'Runtime.enable'];

/** A script for the selector's one match, in open shadow roots too. @param {string} selector */
const only = (selector) => `(() => {
  const matches = [];
  (function search(root) {
    matches.push(...root.querySelectorAll('${selector}'));
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    for (let host; (host = walker.nextNode()); ) if (host.shadowRoot) search(host.shadowRoot);
  })(document);
  if (matches.length !== 1) throw new Error('It is ambiguous, or not there.');
  return matches[0];
})()`;

/** Makes it the `target`, which must be enabled and uncovered, and gives its middle. @param {string} selector */
const aimAt = (selector) => `(() => {
  window.target = ${only(selector)};
  target.scrollIntoViewIfNeeded();
  const box = target.getBoundingClientRect();
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
  if (target.disabled || !target.contains(document.elementFromPoint(x, y))) throw new Error('It is out of reach.');
  return { x, y };
})()`;

/** @param {Tab} tab */
export const listen = (tab) => Promise.all(LISTENING.map((method) => tab.send(method)));

/** @type {(tab: Tab, selector: string) => Promise<void>} */
export async function click(tab, selector) {
  const watch = `addEventListener('click', (event) => (window.hit = event.target), { capture: true, once: true })`;
  await tab.click(await tab.evaluate(`${watch}; ${aimAt(selector)}`));
  assert.ok(await tab.evaluate('target.contains(hit)'));
}

/** @type {(tab: Tab, selector: string, text: string) => Promise<void>} */
export async function fill(tab, selector, text) {
  await tab.evaluate(`${aimAt(selector)}; target.focus(); target.select()`);
  await tab.send('Input.insertText', { text });
  assert.equal(await tab.evaluate(`target.dispatchEvent(new Event('change', { bubbles: true })); target.value`), text);
}

/** @type {(tab: Tab, selector: string) => Promise<unknown>} */
export const inspect = (tab, selector) =>
  tab.evaluate(`{ const element = ${only(selector)}; [element.outerHTML, element.getBoundingClientRect().toJSON()] }`);

/** The rendered text with its structure, though not yet as markdown. @param {Tab} tab */
export const read = (tab) => tab.send('DOMSnapshot.captureSnapshot', { computedStyles: ['visibility', 'opacity'] });

/** @type {(tab: Tab, url: string) => Promise<unknown>} */
export const navigate = (tab, url) => tab.goto(url).then(() => tab.send('Page.getNavigationHistory'));

/** A tab that could be driven beside the others, and the list of tabs after each step. @param {Tab} tab */
export async function openAndCloseTab({ browser }) {
  const { targetId } = await browser.send('Target.createTarget', { url: 'about:blank', ...WINDOW });
  const { sessionId } = await browser.send('Target.attachToTarget', { targetId, flatten: true });
  const screen = { ...VIEWPORT, deviceScaleFactor: 1, mobile: false };
  // The tab may be closed before its new process has answered.
  void Promise.allSettled([
    browser.send('Emulation.setDeviceMetricsOverride', screen, sessionId),
    ...['Page.enable', ...LISTENING].map((method) => browser.send(method, {}, sessionId)),
  ]);
  await browser.send('Target.getTargets');
  await browser.send('Target.closeTarget', { targetId });
  await browser.send('Target.getTargets');
}

/** A profile holds each site's storage as well as the cookies. @param {Tab} tab */
export const readLogins = (tab) =>
  Promise.all([
    tab.send('Network.getAllCookies'),
    tab.evaluate('indexedDB.databases().then((databases) => [databases, Object.entries(localStorage)])'),
  ]);
