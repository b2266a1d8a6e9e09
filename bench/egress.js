// What the box's proxy costs: the same Chromium, with the same flags, with and without it. The site is on loopback,
// where there is no network time for the proxy to hide in.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { chromiumLauncher, connectCdp, processes, startBox, startSite } from '../tests/support/index.js';
import { judge, median, printTable, sideBySide, timed } from './figures.js';
import { startTwin } from './twin.js';

const MAX_RATIO = 1.15;
const MAX_GROWTH_MB = 4;
const SUBRESOURCES = 200;
const MB = 1 << 20;

const site = await startSite();
const key = randomBytes(16).toString('hex');
const headers = { authorization: `Bearer ${key}` };
const box = await startBox(
  { CHROME_PATH: chromiumLauncher(), OYSTER_BOX_KEY: key, OYSTER_ALLOW_PRIVATE: site.hosts.join() },
  console.error,
);

/** @param {Awaited<ReturnType<typeof connectCdp>>} cdp @param {object} [where] */
async function newTab(cdp, where) {
  const { targetId } = await cdp.send('Target.createTarget', { url: 'about:blank', ...where });
  const { sessionId } = await cdp.send('Target.attachToTarget', { targetId, flatten: true });
  await cdp.send('Page.enable', {}, sessionId);
  return {
    /** @param {string} url */
    load: (url) =>
      Promise.all([once(cdp.events, 'Page.loadEventFired'), cdp.send('Page.navigate', { url }, sessionId)]),
    /** @param {string} expression @param {number} expected */
    async expect(expression, expected) {
      const { result } = await cdp.send('Runtime.evaluate', { expression, awaitPromise: true }, sessionId);
      if (result.value !== expected) throw new Error(`Expected ${expected}, but got ${result.description}`);
    },
  };
}

const opened = await fetch(`${box.url}/devtools/browser?keep_alive=600000`, { method: 'POST', headers });
const { sessionId } = /** @type {{sessionId: string}} */ (await opened.json());
const throughBox = await connectCdp(`${box.url.replace('http', 'ws')}/devtools/browser/${sessionId}`, headers);
await using direct = await startTwin(box.pid);
const tabs = [await newTab(direct, await direct.send('Target.createBrowserContext')), await newTab(throughBox)];

const UNCACHED = { 'cache-control': 'no-store' };
const padding = `/*${'x'.repeat(10_000)}*/`;
const script = site.page((_, response) =>
  response.writeHead(200, { ...UNCACHED, 'content-type': 'text/javascript' }).end(`loaded++${padding}`),
);
const scripts = Array.from({ length: SUBRESOURCES }, (_, index) => `<script async src="${script}?${index}"></script>`);
const page = site.page(`<script>loaded = 0</script>${scripts.join('')}`);
const chunk = randomBytes(MB);

/** @param {number} megabytes */
function download(megabytes) {
  const url = site.page((_, response) => {
    response.writeHead(200, { ...UNCACHED, 'content-length': megabytes * MB });
    Readable.from(Array(megabytes).fill(chunk)).pipe(response);
  });
  const count = `fetch('${url}').then(async ({ body }) => {
    let bytes = 0;
    for await (const part of body) bytes += part.length;
    return bytes;
  })`;
  return (/** @type {(typeof tabs)[0]} */ tab) => timed(() => tab.expect(count, megabytes * MB));
}

/** @param {(typeof tabs)[0]} tab */
async function loadPage(tab) {
  const ms = await timed(() => tab.load(page));
  await tab.expect('loaded', SUBRESOURCES);
  return ms;
}

/** The most memory that the box is seen to hold while a body passes, in MB. @param {number} megabytes */
async function peakMemory(megabytes) {
  const held = () => (processes().find(({ pid }) => pid === box.pid)?.bytes ?? NaN) / MB;
  let peak = held();
  const sampling = setInterval(() => (peak = Math.max(peak, held())), 100);
  await download(megabytes)(tabs[1]).finally(() => clearInterval(sampling));
  return Math.max(peak, held());
}

const rows = [];
for (const [name, work] of Object.entries({
  [`a page with ${SUBRESOURCES} subresources`]: loadPage,
  'a 100 MB download': download(100),
})) {
  const times = await sideBySide(
    30,
    tabs.map((tab) => () => work(tab)),
  );
  const [unguarded, guarded] = times.map(median);
  rows.push({ name, unguarded, guarded, ratio: guarded / unguarded });
}
const [small, large] = [await peakMemory(10), await peakMemory(1000)];
await Promise.all([box.stop(), site.stop()]);

printTable([
  ['Median', 'unguarded, ms', 'through the box, ms', 'ratio'],
  ...rows.map(({ name, unguarded, guarded, ratio }) => [name, unguarded, guarded, ratio.toFixed(2)]),
]);
printTable([
  ['Body', "the box's memory, MB"],
  ['10 MB', small],
  ['1,000 MB', large],
]);
for (const { name, ratio } of rows) judge(ratio <= MAX_RATIO, `${name} takes at most ${MAX_RATIO} times as long`);
judge(large - small <= MAX_GROWTH_MB, `the box's memory grows by at most ${MAX_GROWTH_MB} MB with a body's size`);
