// Each operation over HTTP, beside the least that does the same over CDP, sent straight to the same Chromium build.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { connectCdp, startChromium, startStack } from '../tests/support/index.js';
import { judge, median, percentile, printTable, show, sideBySide, timed } from './figures.js';
import { generatedPages } from './pages.js';
import { plainClient } from './plain-client.js';

const MAX_CLICK_ADDS_MS = 3;
const VIEWPORT = { width: 1280, height: 720 };
/** Lets the last browser's teardown and the next one's warm-up finish, as they do between an agent's leases. */
const REST_MS = 700;

const CONTROLS = `<input style="position: fixed; inset: 0 auto auto 0; width: 200px; height: 60px" aria-label="Note"
  onclick="clicks.value++"><output id="clicks">0</output>`;

const { values } = parseArgs({ options: { rounds: { type: 'string', default: '300' } } });
const quickRounds = Number(values.rounds);
const slowRounds = Math.ceil(quickRounds / 40);

await using stack = await startStack({ env: { OYSTER_CALLS_PER_SECOND: 100_000 } });
const chromium = await startChromium();
const cdp = await connectCdp(chromium.endpoint);
using client = plainClient(stack.url);
const call = client.call.bind(client, stack.agent().token);
const url = stack.site.page(generatedPages()[0].html.replace('<body>', `<body>${CONTROLS}`));

async function openRaw() {
  const page = await cdp.newPage();
  await page.send('Emulation.setDeviceMetricsOverride', { ...VIEWPORT, deviceScaleFactor: 1, mobile: false });
  await page.goto(url);
  return page;
}

const page = await openRaw();
const { leaseId } = await call({ kind: 'open', url, viewport: VIEWPORT });

/** @type {(method: string, ...events: object[]) => Promise<unknown>} */
const together = (method, ...events) => Promise.all(events.map((event) => page.send(method, event)));
const at = { x: 100, y: 30 };
const button = { ...at, button: 'left', clickCount: 1 };
const arrow = { key: 'ArrowLeft', code: 'ArrowLeft', windowsVirtualKeyCode: 37 };

/** @param {string} expression */
async function readRaw(expression) {
  const fresh = await openRaw();
  await fresh.evaluate(expression);
  await fresh.close();
}

/** @type {[operation: Record<string, unknown> & {kind: string}, rounds: number, raw: () => Promise<unknown>][]} */
const ON_A_LEASE = [
  [
    { kind: 'click', ...at },
    quickRounds,
    () =>
      together(
        'Input.dispatchMouseEvent',
        { type: 'mouseMoved', ...at },
        { type: 'mousePressed', ...button },
        { type: 'mouseReleased', ...button },
      ),
  ],
  [
    { kind: 'type', text: 'a' },
    quickRounds,
    () => together('Input.dispatchKeyEvent', { type: 'keyDown', key: 'a', text: 'a' }, { type: 'keyUp', key: 'a' }),
  ],
  [
    { kind: 'press', key: arrow.key },
    quickRounds,
    () => together('Input.dispatchKeyEvent', { type: 'rawKeyDown', ...arrow }, { type: 'keyUp', ...arrow }),
  ],
  [
    { kind: 'scroll', deltaX: 0, deltaY: 5 },
    slowRounds * 4,
    () => together('Input.dispatchMouseEvent', { type: 'mouseWheel', x: 640, y: 360, deltaX: 0, deltaY: 5 }),
  ],
  [{ kind: 'snapshot' }, slowRounds * 4, () => page.send('Accessibility.getFullAXTree')],
  [{ kind: 'screenshot' }, slowRounds, () => page.send('Page.captureScreenshot', { optimizeForSpeed: true })],
  [{ kind: 'pdf' }, slowRounds, () => page.send('Page.printToPDF', { printBackground: true })],
  [{ kind: 'navigate', url }, slowRounds, () => page.goto(url)],
];

/** @type {[operation: Record<string, unknown> & {kind: string}, expression: string][]} */
const QUICK_READS = [
  [{ kind: 'markdown', input: { url } }, 'document.documentElement.outerHTML'],
  [{ kind: 'links', url }, '[...document.links].map((link) => link.href)'],
  [
    { kind: 'scrape', input: { url, selectors: ['h2'] } },
    `[...document.querySelectorAll('h2')].map((h) => [h.innerText, h.innerHTML])`,
  ],
];

/** @type {Record<string, number[][]>} */
const times = {};
for (const [operation, rounds, raw] of ON_A_LEASE) {
  times[operation.kind] = await sideBySide(rounds, [
    () => timed(raw),
    () => timed(() => call({ leaseId, ...operation })),
  ]);
  if (operation.kind === 'click') {
    const { html } = await call({ kind: 'inspect', leaseId, selector: 'output' });
    assert.ok(html.includes(`>${await page.evaluate('clicks.value')}<`), 'both pages must have heard every click');
  }
}
await Promise.all([page.close(), call({ kind: 'close', leaseId })]);

/** @type {(work: () => Promise<unknown>) => Promise<number>} */
const rested = (work) => sleep(REST_MS).then(() => timed(work));
/** @type {number[][]} */
const closes = [[], []];
times.open = await sideBySide(slowRounds, [
  async () => {
    let opened = page;
    const ms = await rested(async () => (opened = await openRaw()));
    closes[0].push(await rested(opened.close));
    return ms;
  },
  async () => {
    let opened = { leaseId };
    const ms = await rested(async () => (opened = await call({ kind: 'open', url })));
    closes[1].push(await rested(() => call({ kind: 'close', leaseId: opened.leaseId })));
    return ms;
  },
]);
times.close = closes;
for (const [operation, expression] of QUICK_READS) {
  times[operation.kind] = await sideBySide(slowRounds, [
    () => rested(() => readRaw(expression)),
    () => rested(() => call(operation)),
  ]);
}
cdp.close();
await chromium.stop();

/** @param {number[][]} pair */
const added = ([raw, ours]) => median(ours) - median(raw);
printTable([
  ['ms', 'raw CDP', 'oyster-browser', 'added', 'raw p95', 'oyster-browser p95'],
  ...Object.entries(times).map(([kind, pair]) => [
    kind,
    ...pair.map(median),
    added(pair),
    ...pair.map((each) => percentile(each, 0.95)),
  ]),
]);
judge(
  added(times.click) <= MAX_CLICK_ADDS_MS,
  `a click adds at most ${MAX_CLICK_ADDS_MS} ms (${show(added(times.click))})`,
);
