// What the Worker costs to start, what its isolate holds under load, and how reading grows with a page.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { convertV4MiniflareOptions, Miniflare } from 'miniflare';
import { WORKER_SCRIPT, WORKER_WASM } from '../scripts/paths.js';
import { COMPATIBILITY } from '../scripts/serve/worker.js';
import { startStack, wrappedIn } from '../tests/support/index.js';
import { judge, median, printTable, show, sideBySide, sum, timed } from './figures.js';
import { startWeighedStack } from './isolate.js';
import { generatedPages } from './pages.js';

const MAX_START_MS = 50;
const MAX_ISOLATE_MB = 64;
const MAX_GROWTH = 12;
const STARTS = 7;
const LEASES = 20;
const ROUNDS = 3;
const FIELD = '<input id="note" aria-label="Note" oninput="echo.value = value"><output id="echo"></output>';

/** @typedef {Awaited<ReturnType<typeof startStack>>} Stack */

/** @type {(stack: Stack) => string[]} */
const publish = ({ site }) => generatedPages().map(({ html }) => site.page(html.replace('<body>', `<body>${FIELD}`)));

/** @param {string} value */
const fill = (value) => ({ kind: 'fill', selector: '#note', value, observe: true });

async function start() {
  const options = convertV4MiniflareOptions({
    ...COMPATIBILITY,
    .../** @type {any} */ (wrappedIn(new URL('starting-worker.js', import.meta.url))),
    modulesRoot: dirname(WORKER_SCRIPT),
    cf: false,
    telemetry: { enabled: false },
  });
  /** @type {number[][]} */
  const starts = [];
  while (starts.length < STARTS) {
    const miniflare = new Miniflare(options);
    const { status, ...times } = /** @type {any} */ (await (await miniflare.dispatchFetch('http://a/console')).json());
    await miniflare.dispose();
    assert.equal(status, 200);
    const bytes = readFileSync(WORKER_WASM);
    // V8 would know a module that it has seen, so each gets a custom section of its own.
    const unseen = Buffer.concat([bytes, Buffer.from([0, 2, 0, starts.length])]);
    starts.push([
      await timed(() => Reflect.get(globalThis, 'WebAssembly').compile(unseen)),
      times.moduleMs,
      times.answerMs,
    ]);
  }
  const times = [0, 1, 2].map((part) => median(starts.map((each) => each[part])));
  printTable([
    ['A new isolate, ms', 'validates the WASM', 'runs the module', 'gives a first answer'],
    ['median', ...times],
  ]);
  judge(sum(times) < MAX_START_MS, `the Worker starts in under ${MAX_START_MS} ms (${show(sum(times))})`);
}

async function memory() {
  await using stack = await startWeighedStack({
    env: { OYSTER_MAX_CONCURRENT: LEASES, OYSTER_NAVIGATION_TIMEOUT_MS: 120_000 },
  });
  using scales = await stack.scales();
  let peak = [0];
  async function sample() {
    const now = await scales.weigh();
    if (sum(now) > sum(peak)) peak = now;
  }

  const [agent, urls] = [stack.agent(), publish(stack)];
  const leases = await Promise.all(Array.from({ length: LEASES }, (_, index) => agent.open(urls[index % urls.length])));
  await Promise.all(
    leases.map(async (lease) => {
      for (let round = 0; round < ROUNDS; round++) {
        assert.match((await lease.call(fill(`round ${round}`))).changes, new RegExp(`round ${round}`));
        for (const kind of ['snapshot', 'screenshot', 'read']) await lease.call({ kind }).then(sample);
      }
    }),
  );
  printTable([
    [`${LEASES} busy leases, MB`, 'JavaScript heap', 'buffers', 'WASM memory'],
    ['at the peak', ...peak],
  ]);
  judge(sum(peak) < MAX_ISOLATE_MB, `the isolate stays under ${MAX_ISOLATE_MB} MB (${show(sum(peak))})`);
}

async function growth() {
  await using stack = await startStack();
  const [, article, , , encyclopedia] = publish(stack);
  const leases = await Promise.all([article, encyclopedia].map((url) => stack.agent().open(url)));
  let fills = 0;
  const operations = {
    snapshot: () => ({ kind: 'snapshot' }),
    // With a cursor to follow, it reads the whole page.
    read: () => ({ kind: 'read', maxChars: 50_000 }),
    'fill and observe': () => fill(String(++fills)),
  };
  const rows = [];
  for (const [name, operation] of Object.entries(operations)) {
    const ways = leases.map((lease) => () => timed(() => lease.call(operation())));
    const [small, large] = (await sideBySide(20, ways)).map(median);
    rows.push({ name, small, large, ratio: large / small });
  }
  printTable([['median, ms', '25 sections', '250 sections', 'ratio'], ...rows.map(Object.values)]);
  const isLinear = rows.every(({ ratio }) => ratio <= MAX_GROWTH);
  judge(isLinear, `ten times the page takes at most ${MAX_GROWTH} times as long`);
}

for (const measure of [start, memory, growth]) await measure();
