// Each piece of work, as a door, raw CDP and the peer do it. Every way gives its own time.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { tempDir } from '../../tests/support/index.js';
import { rest, rested, timed } from '../figures.js';
import { generatedPages } from '../pages.js';
import * as checked from './checked.js';
import { openTab } from './raw.js';

/**
 * @typedef {import('./doors.js').Door & {leaseId: string, act: import('./doors.js').Door['call']}} Lease
 *   A door with an open lease, which `act` works on.
 * @typedef {import('./raw.js').Tab} Tab
 * @typedef {(tool: string, args?: Record<string, unknown>) => Promise<{ms: number}>} Peer
 *
 * @typedef {object} Job
 * @property {string} name
 * @property {string} url Where each page stands beforehand.
 * @property {(lease: Lease) => Promise<number | undefined>} ours Undefined from a door that has no such thing.
 * @property {(tab: Tab) => Promise<number>} [raw]
 * @property {(tab: Tab) => Promise<number>} [checked] Where `raw` gives less than the operation promises.
 * @property {number} [calls] How many `ours` makes, if more than one.
 * @property {(call: Peer) => Promise<number>} [peer]
 * @property {number} [maxRounds]
 */

const FIELD = { x: 100, y: 30 };
const CONTROLS = `<div style="position: fixed; inset: 0 auto auto 0; display: flex; height: 60px">
  <input id="note" style="width: 200px" aria-label="Note" autofocus><button id="count" onclick="clicks.value++">Count</button>
  <button id="ask" onclick="confirm('Sure?')">Ask</button><input id="file" type="file"><output id="clicks">0</output>
</div><script>for (let line = 0; line < 50; line++) console.log('Line', line)</script>`;
const SENTENCE = 'The ferry leaves the harbour at the turn of the tide, and is back before the lighthouse is lit again';

/** @type {(tool: string, args?: Record<string, unknown>) => Job['peer']} */
const peer = (tool, args) => async (call) => (await call(tool, args)).ms;

/**
 * One call on the lease.
 * @type {(name: string, url: string, operation: object, raw?: (tab: Tab) => Promise<unknown>, peer?: Job['peer']) => Job}
 */
const step = (name, url, operation, raw, peer) => ({
  name,
  url,
  ours: ({ act }) => timed(() => act(operation)),
  raw: raw && ((tab) => timed(() => raw(tab))),
  peer,
});

/** @type {(job: Job, work: (tab: Tab) => Promise<unknown>) => Job} */
const checkedBy = (job, work) => ({ ...job, checked: (tab) => timed(() => work(tab)) });

/** @param {string} url */
function inputJobs(url) {
  const to = { x: 150, y: 30 };
  const fills = Array.from({ length: 10 }, () => ({ kind: 'fill', selector: '#note', value: 'Oban' }));
  /** @type {(text: string) => (tab: Tab) => Promise<void>} */
  const typing = (text) => async (tab) => {
    for (const key of text) await tab.stroke({ key, text: key });
  };
  return [
    step('click a point', url, { kind: 'click', ...FIELD }, (tab) => tab.click(FIELD)),
    step(
      'hover',
      url,
      { kind: 'hover', ...FIELD },
      (tab) => tab.mouse(['mouseMoved', FIELD]),
      peer('mouse_move', FIELD),
    ),
    step('drag', url, { kind: 'drag', ...FIELD, to }, (tab) => tab.drag(FIELD, to)),
    ...['a', SENTENCE].map((text) =>
      step(`type ${text.length}`, url, { kind: 'type', text }, typing(text), peer('keyboard_type', { text })),
    ),
    step(
      'press',
      url,
      { kind: 'press', key: 'ArrowLeft' },
      (tab) => tab.stroke({ key: 'ArrowLeft', code: 'ArrowLeft', windowsVirtualKeyCode: 37 }),
      peer('press', { key: 'ArrowLeft' }),
    ),
    step(
      'scroll',
      url,
      { kind: 'scroll', deltaX: 0, deltaY: 2 },
      (tab) => tab.mouse(['mouseWheel', { x: 640, y: 360 }, { deltaX: 0, deltaY: 2 }]),
      peer('mouse_wheel', { dx: 0, dy: 2 }),
    ),
    checkedBy(
      step('batch of 10 fills', url, { kind: 'batch', steps: fills }, async (tab) => {
        for (const { selector, value } of fills) await tab.fill(selector, value);
      }),
      async (tab) => {
        for (const { selector, value } of fills) await checked.fill(tab, selector, value);
      },
    ),
  ];
}

/** The work that grows with a page. @type {(size: string, url: string) => Job[]} */
const pageJobs = (size, url) => [
  checkedBy(
    step(
      `click an element, ${size}`,
      url,
      { kind: 'click', selector: '#count' },
      async (tab) => tab.click(await tab.middleOf('#count')),
      peer('click', { selector: '#count' }),
    ),
    (tab) => checked.click(tab, '#count'),
  ),
  checkedBy(
    step(
      `fill, ${size}`,
      url,
      { kind: 'fill', selector: '#note', value: 'Oban' },
      (tab) => tab.fill('#note', 'Oban'),
      peer('fill', { selector: '#note', text: 'Oban' }),
    ),
    (tab) => checked.fill(tab, '#note', 'Oban'),
  ),
  step(
    `snapshot, ${size}`,
    url,
    { kind: 'snapshot' },
    (tab) => tab.send('Accessibility.getFullAXTree'),
    peer('snapshot', { interactive: false, compact: true }),
  ),
  checkedBy(
    step(
      `read, ${size}`,
      url,
      { kind: 'read' },
      (tab) => tab.evaluate('document.documentElement.outerHTML'),
      peer('read'),
    ),
    checked.read,
  ),
  checkedBy(
    step(
      `inspect, ${size}`,
      url,
      { kind: 'inspect', selector: 'h1' },
      (tab) => tab.evaluate(`document.querySelector('h1').outerHTML`),
      peer('get_html', { selector: 'h1' }),
    ),
    (tab) => checked.inspect(tab, 'h1'),
  ),
  step(
    `wait, ${size}`,
    url,
    { kind: 'wait', text: 'harbour' },
    (tab) => tab.evaluate(`document.body.innerText.includes('harbour')`),
    peer('wait_for_text', { text: 'harbour' }),
  ),
  checkedBy(
    step(`navigate, ${size}`, url, { kind: 'navigate', url }, (tab) => tab.goto(url), peer('open', { url })),
    (tab) => checked.navigate(tab, url),
  ),
];

/** @type {(small: string, long: string) => Job[]} */
const captureJobs = (small, long) => [
  step('screenshot', small, { kind: 'screenshot' }, (tab) => tab.picture(), peer('screenshot')),
  step(
    'screenshot, whole long page',
    long,
    { kind: 'screenshot', fullPage: true },
    async (tab) => {
      const { cssContentSize } = await tab.send('Page.getLayoutMetrics');
      const clip = { ...cssContentSize, scale: Math.min(1, 7990 / cssContentSize.height) };
      return tab.picture({ clip, captureBeyondViewport: true });
    },
    peer('screenshot', { fullPage: true }),
  ),
  ...Object.entries({ small, long }).map(([size, url]) =>
    step(
      `pdf, ${size}`,
      url,
      { kind: 'pdf' },
      (tab) => tab.send('Page.printToPDF', { printBackground: true }),
      peer('pdf', { path: 'page.pdf' }),
    ),
  ),
];

/** @type {(url: string) => Job[]} */
const tabJobs = (url) => [
  step(
    'tabs, list',
    url,
    { kind: 'tabs', action: 'list' },
    (tab) => tab.browser.send('Target.getTargets'),
    peer('tab_list'),
  ),
  {
    name: 'tabs, open and close',
    url,
    ours: ({ act }) =>
      timed(async () => [await act({ kind: 'tabs', action: 'open' }), await act({ kind: 'tabs', action: 'close' })]),
    raw: ({ browser }) =>
      timed(async () =>
        browser.send('Target.closeTarget', await browser.send('Target.createTarget', { url: 'about:blank' })),
      ),
    checked: (tab) => timed(() => checked.openAndCloseTab(tab)),
    calls: 2,
    peer: async (call) => (await call('tab_new')).ms + (await call('tab_close')).ms,
    maxRounds: 10,
  },
  {
    name: 'dialog',
    url,
    async ours({ act }) {
      await act({ kind: 'click', selector: '#ask' });
      return timed(() => act({ kind: 'dialog', accept: true }));
    },
    async raw(tab) {
      await tab.next('Page.javascriptDialogOpening', async () => tab.click(await tab.middleOf('#ask')));
      return timed(() => tab.send('Page.handleJavaScriptDialog', { accept: true }));
    },
  },
  step('logs', url, { kind: 'logs', source: 'console' }, undefined, peer('console')),
  step('status', url, { kind: 'status' }),
];

/** @type {(site: import('./doors.js').Stack['site'], url: string, size: string, length: number) => Job[]} */
function fileJobs(site, url, size, length) {
  const file = { path: join(tempDir(), 'file.bin'), bytes: randomBytes(length) };
  writeFileSync(file.path, file.bytes);
  const headers = {
    'content-type': 'application/octet-stream',
    'content-disposition': 'attachment',
    'content-length': length,
  };
  const address = site.page((_, response) => response.writeHead(200, headers).end(file.bytes));
  // A lease keeps 100 downloads.
  const maxRounds = 30;
  /** @type {(fetching: () => Promise<{length: number}>) => Promise<number>} */
  const timeWhole = (fetching) => timed(async () => assert.equal((await fetching()).length, length));
  return [
    {
      name: `upload, ${size}`,
      calls: 2,
      url,
      maxRounds,
      ours: async ({ act, keep, leaseId }) =>
        keep &&
        timed(async () => {
          const { fileId } = await keep(leaseId, file);
          await act({ kind: 'upload', selector: '#file', files: [{ fileId }] });
        }),
      raw: (tab) => timed(() => tab.upload('#file', file.bytes)),
    },
    {
      name: `download, ${size}`,
      calls: 2,
      url,
      maxRounds,
      ours: ({ act }) =>
        timeWhole(async () => {
          const { text, events } = await act({ kind: 'navigate', url: address, waitUntil: 'commit' });
          const downloadId = events?.find((/** @type {any} */ event) => event.downloadId).downloadId;
          return act({ kind: 'download', downloadId: downloadId ?? /\bd\d+\b/.exec(text)?.[0] });
        }),
      raw: (tab) => timeWhole(() => tab.download(address)),
    },
  ];
}

/**
 * `open` and `close`, each with the other untimed.
 * @type {(label: string, url: string, profile?: {name: string, cookies: object[]}) => Job[]}
 */
function leaseJobs(label, url, profile) {
  /** @param {Lease} lease */
  const open = ({ call }) => call({ kind: 'open', url, profile: profile?.name });
  /** @type {(lease: Lease, opened: {leaseId: string}) => Promise<unknown>} */
  const close = ({ call }, { leaseId }) => call({ kind: 'close', leaseId });
  /** @param {Tab} tab */
  const openRaw = ({ browser }) => openTab(browser, url, profile?.cookies);
  /** @type {(tab: Tab, opened: Tab) => Promise<unknown>} */
  const closeRaw = (_, opened) => Promise.resolve(profile && opened.send('Network.getAllCookies')).then(opened.close);

  /** @type {<S, O>(begin: (subject: S) => Promise<O>, end: (subject: S, opened: O) => Promise<unknown>) => ((subject: S) => Promise<number>)[]} */
  const halves = (begin, end) => [
    async (subject) => {
      await rest();
      const opening = begin(subject);
      return timed(() => opening).finally(async () => end(subject, await opening));
    },
    async (subject) => {
      const opened = await begin(subject);
      return rested(() => end(subject, opened));
    },
  ];
  const [ours, raw] = [halves(open, close), halves(openRaw, closeRaw)];
  const [, closeChecked] = halves(openRaw, (_, opened) => checked.readLogins(opened).then(opened.close));
  return [
    { name: `open${label}`, url, ours: ours[0], raw: raw[0] },
    { name: `close${label}`, url, ours: ours[1], raw: raw[1], checked: profile && closeChecked },
  ];
}

/** @type {(name: string, url: string, operation: object, expression?: string) => Job} */
const quickRead = (name, url, operation, expression) => ({
  name,
  url,
  ours: ({ call }) => rested(() => call(operation)),
  raw: expression
    ? ({ browser }) =>
        rested(async () => {
          const tab = await openTab(browser, url);
          await tab.evaluate(expression);
          await tab.close();
        })
    : undefined,
});

/**
 * @param {import('./doors.js').Stack['site']} site
 * @param {{name: string, cookies: object[]}} profile One that every team has.
 * @returns {Job[]}
 */
export function allJobs(site, profile) {
  const pages = generatedPages().map(({ name, html }) => [
    name,
    site.page(html.replace('<body>', `<body>${CONTROLS}`)),
  ]);
  const { note: small, article: long, encyclopedia: large } = Object.fromEntries(pages);
  const html = 'document.documentElement.outerHTML';
  return [
    ...inputJobs(small),
    ...pageJobs('small', small),
    ...pageJobs('large', large),
    ...captureJobs(small, long),
    ...tabJobs(small),
    ...fileJobs(site, small, '10 KB', 10_000),
    ...fileJobs(site, small, '10 MB', 10_000_000),
    ...leaseJobs('', small),
    ...leaseJobs(', with a profile', small, profile),
    quickRead('markdown, small', small, { kind: 'markdown', input: { url: small } }, html),
    quickRead('markdown, large', large, { kind: 'markdown', input: { url: large } }, html),
    quickRead('links', small, { kind: 'links', url: small }, '[...document.links].map((link) => link.href)'),
    quickRead(
      'scrape',
      small,
      { kind: 'scrape', input: { url: small, selectors: ['h2'] } },
      `[...document.querySelectorAll('h2')].map((h) => [h.innerText, h.innerHTML])`,
    ),
    quickRead('extract', small, { kind: 'extract', input: { url: small, prompt: 'List the headings.' } }),
    { name: 'usage', url: small, ours: async ({ usage }) => usage && timed(usage) },
  ];
}
