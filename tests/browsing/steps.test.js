import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startStack } from '../support/index.js';
import { click, never, redirectTo, sizeOf } from './pages.js';

const stack = await startStack();
after(() => stack.stop());
const { site } = stack;
const open = (html, fields) => stack.agent().open(site.page(html), fields);

test('a batch fills and sends a form, and looks once', async () => {
  const sent = site.page('Booked');
  await using lease = await open(
    `<form method="post" action="${sent}"><input name="a"><input name="b"><button>Book</button></form>`,
  );
  const fill = (name, value) => ({ kind: 'fill', selector: `[name=${name}]`, value });
  const steps = [fill('a', '1'), fill('b', '2'), { kind: 'click', selector: 'button' }];
  const result = await lease.call({ kind: 'batch', steps, observe: true });
  assert.deepEqual([result.steps, result.changes], [[{}, {}, {}], `At ${sent}\nBooked`]);
  assert.equal(site.hits(new URL(sent).pathname)[0].body, 'a=1&b=2');
});

test('a batch stops at its first failure, says which steps ran, and is not to be repeated', async () => {
  await using lease = await open(`<button onclick="this.append('!')">Hit</button>`);
  const hit = { kind: 'click', selector: 'button' };
  const failure = await lease.fails({
    kind: 'batch',
    steps: [hit, hit, { kind: 'wait', text: 'Never', timeoutMs: 100 }, hit],
  });
  assert.match(failure.message, /^Step 3 of 4 \(wait\) failed: .* Steps 1 to 2 ran; none after it did\.$/);
  assert.deepEqual([failure.retryable, failure.recovery], [false, 'observe']);
  const { steps } = await lease.call({ kind: 'batch', steps: [{ kind: 'snapshot' }] });
  assert.match(steps[0].tree, /"Hit!!"/);
});

test('a batch can answer the dialog that it opens', async () => {
  await using lease = await open(`<button onclick="confirm('Sure?') && this.after('Deleted')">Delete</button>`, {
    dialogs: 'ask',
  });
  const steps = [
    { kind: 'click', selector: 'button' },
    { kind: 'dialog', accept: true },
  ];
  assert.match((await lease.call({ kind: 'batch', steps, observe: true })).changes, /Deleted/);
});

test('a wait holds across a navigation, and its timeout names what is missing', async () => {
  const next = site.page(
    `<p>Loading</p><script>setTimeout(() => document.body.innerHTML = '<h1>Ready</h1>', 400)</script>`,
  );
  await using lease = await open(`<script>setTimeout(() => location = '${next}', 400)</script>`);
  await lease.call({
    kind: 'wait',
    url: new URL(next).pathname,
    text: 'Ready',
    textGone: 'Loading',
    selector: 'h1',
    networkIdle: true,
  });
  const failure = await lease.fails({ kind: 'wait', textGone: 'Ready', timeoutMs: 2000 });
  assert.deepEqual([failure._tag, failure.retryable], ['CloudBrowserTimeout', true]);
  assert.match(failure.message, /still shows "Ready"/);
  assert.equal((await lease.fails({ kind: 'wait' }))._tag, 'InvalidInput');
});

test('the network is not idle while a request is open', async () => {
  await using lease = await open(`<script>fetch('${site.page(never)}')</script>`);
  assert.match((await lease.fails({ kind: 'wait', networkIdle: true, timeoutMs: 1000 })).message, /not idle/);
});

test('the logs show messages, exceptions and requests, from frames too', async () => {
  const moved = site.page(redirectTo('/missing'));
  const frame = site.crossSite(site.page(`<script>console.info('From the frame')</script>`));
  await using lease =
    await open(`<script>console.warn('Low', 3, null, {tide: [1]}, ['a']); fetch('${moved}', {method: 'POST'});
    throw new Error('Aground')</script><iframe src="${frame}"></iframe>`);
  await lease.call({ kind: 'wait', networkIdle: true });
  const [warning, exception, info] = (await lease.call({ kind: 'logs', source: 'console' })).entries;
  assert.deepEqual(warning, { level: 'warning', text: 'Low 3 null {tide: Array(1)} [a]' });
  assert.deepEqual([exception.level, exception.text.split('\n')[0]], ['exception', 'Error: Aground']);
  assert.equal(info.text, 'From the frame');
  const { entries } = await lease.call({ kind: 'logs', source: 'network' });
  assert.deepEqual(
    entries.filter(({ type }) => type === 'fetch'),
    [
      { method: 'POST', url: moved, status: 302, type: 'fetch', failure: null },
      { method: 'GET', url: `${site.origin}/missing`, status: 404, type: 'fetch', failure: null },
    ],
  );
});

test('a page that floods its console is bounded, and the latest is kept', async () => {
  const flood = `console.log('x'.repeat(17 << 20)); for (let n = 0; n < 500; n++) console.log(n, '🦪'.repeat(3000))`;
  await using lease = await open(`<button onclick="${flood}">Flood</button>`);
  await click(lease, 'button');
  const { entries, omitted } = await lease.call({ kind: 'logs', source: 'console', limit: 200 });
  assert.match(entries.at(-1).text, /^499 🦪/);
  assert.equal(entries.length + omitted, 500);
  assert.ok(Buffer.byteLength(JSON.stringify(entries)) < 25_000);
});

test('a screenshot is of the viewport, an element or the whole page, scaled to fit', async () => {
  await using lease = await open(`<body style="margin: 0"><div style="height: 15900px"></div>
    <p style="width: 120px; height: 80px; margin: 0; background: teal">End</p>`);
  const size = async (fields) => sizeOf(await lease.call({ kind: 'screenshot', ...fields }));
  assert.deepEqual(await size(), [1280, 720]);
  const [width, height] = await size({ fullPage: true });
  assert.ok(height === 7990 && width > 620 && width <= 640, `${width}x${height}`);
  assert.deepEqual(await size({ selector: 'p' }), [120, 80]);
  assert.deepEqual(await size(), [1280, 720]);
});

test('a page prints to PDF', async () => {
  await using lease = await open('<h1>Tides</h1>');
  assert.match((await lease.call({ kind: 'pdf' })).toString('latin1'), /^%PDF-[^]*%%EOF\s*$/);
});

test('Quick Reads see the page after its scripts have run', async () => {
  const url =
    site.page(`<h1>Tides</h1><a href="/a">A</a><a href="/a">Again</a><a href="javascript:0">No</a><p hidden>Secret</p>
    <script>document.body.insertAdjacentHTML('beforeend', '<p class="late">High <b>water</b></p>')</script>`);
  const agent = stack.agent();
  const { text } = await agent.call({ kind: 'markdown', input: { url } });
  assert.ok(
    text.startsWith('# Tides') && text.includes(`[A](${site.origin}/a)`) && text.endsWith('High **water**'),
    text,
  );
  assert.deepEqual(await agent.call({ kind: 'links', url }), { url, links: [`${site.origin}/a`], truncated: false });
  const { result } = await agent.call({ kind: 'scrape', input: { url, selectors: ['.late'] } });
  assert.deepEqual(result, [{ selector: '.late', elements: [{ text: 'High water', html: 'High <b>water</b>' }] }]);
  assert.match((await agent.fails({ kind: 'scrape', input: { url, selectors: ['<'] } })).message, /not a CSS selector/);
});

test('a short `markdown` is the start of a long one, whatever its characters', async () => {
  const agent = stack.agent();
  for (const words of ['<a href="/tide">High</a> water', '🦪🦪🦪🦪🦪🦪']) {
    const url = site.page(`<meta charset="utf-8">${`<p>${words.repeat(20)}</p>`.repeat(30)}`);
    const read = (maxChars) => agent.call({ kind: 'markdown', input: { url, maxChars } });
    const [short, long] = [await read(1000), await read(50_000)];
    assert.equal(short.text, [...long.text].slice(0, 1000).join(''));
    assert.deepEqual([short.truncated, long.truncated], [true, false]);
  }
});

test('a form is sent though its page changed its address at every key, more often than Chromium allows', async () => {
  const [results, text] = [site.page('Results'), 'tide '.repeat(50)];
  const form = `<form action="${results}"><button>Find</button>
    <input name="q" oninput="history.replaceState(null, '', '?' + this.value.length)"></form>`;
  await using clicking = await open(form);
  await using entering = await open(form);
  await clicking.call({ kind: 'type', selector: 'input', text });
  const { recovery, message } = await clicking.fails({ kind: 'click', selector: 'button', timeoutMs: 1000 });
  assert.deepEqual([recovery, message.split(':')[0]], ['retry', 'Nothing was done']);
  const answers = await Promise.all([
    click(clicking, 'button'),
    entering.call({ kind: 'type', selector: 'input', text: `${text}\n`, observe: true }),
  ]);
  for (const { changes } of answers) assert.match(changes, /\nResults$/);
});
