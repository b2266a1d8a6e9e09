import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startStack, until } from '../support/index.js';
import { click, eventOf, never, redirectTo, tabsOf, treeOf } from './pages.js';

const stack = await startStack();
after(() => stack.stop());
const { site } = stack;
const open = (html, fields) => stack.agent().open(site.page(html), fields);

test('a basic navigation gives the final URL, its status and its title, and nothing else', async () => {
  await using lease = await open('Start');
  const gone = site.page((_, response) =>
    response.writeHead(410, { 'content-type': 'text/html' }).end('<title>Gone</title>'),
  );
  const result = await lease.call({ kind: 'navigate', url: site.page(redirectTo(gone)) });
  assert.deepEqual(result, { leaseId: lease.opened.leaseId, url: gone, status: 410, title: 'Gone' });
});

test('an error status with no body is still a page', async () => {
  await using lease = await open('Start');
  const url = site.page((_, response) => response.writeHead(503).end());
  const result = await lease.call({ kind: 'navigate', url, observe: true });
  assert.equal(result.status, 503);
  assert.match(result.changes, /HTTP 503/);
});

test('a navigation waits for load, and follows a redirect made by script', async () => {
  await using lease = await open('Start');
  const image = site.page((_, response) => setTimeout(() => response.end(), 200));
  const last = site.page(`<img src="${image}"><script>onload = () => document.title = 'Loaded'</script>`);
  const result = await lease.call({ kind: 'navigate', url: site.page(`<script>location = '${last}'</script>`) });
  assert.deepEqual([result.url, result.title], [last, 'Loaded']);
});

test('a page that never stops loading is a success, and can be used', async () => {
  await using lease = await open('Start');
  const url = site.page(`<img src="${site.page(never)}"><button onclick="this.textContent = 'Hit'">Go</button>`);
  const result = await lease.call({ kind: 'navigate', url, observe: true });
  assert.ok(eventOf(result, 'busy'));
  assert.match((await click(lease, 'button')).changes, /Hit/);

  const endless = site.page((_, response) =>
    response.writeHead(200, { 'content-type': 'text/html' }).write('<p>So far'),
  );
  assert.equal((await lease.call({ kind: 'navigate', url: endless, waitUntil: 'commit' })).status, 200);
  await lease.call({ kind: 'wait', text: 'So far' });
});

test('a server that never answers is a timeout, and the tab keeps its page', async () => {
  await using lease = await open('Start');
  const failure = await lease.fails({ kind: 'navigate', url: site.page(never), timeoutMs: 500 });
  assert.deepEqual([failure._tag, failure.retryable], ['CloudBrowserTimeout', false]);
  assert.match(await treeOf(lease), /Start/);
});

test('a connection that fails, or an answer with no page, is not a success', async () => {
  await using lease = await open('Start');
  const empty = await lease.fails({ kind: 'navigate', url: site.page((_, response) => response.writeHead(204).end()) });
  assert.match(empty.message, /sent no page/);
  const dropped = await lease.fails({ kind: 'navigate', url: site.page((request) => request.socket.destroy()) });
  assert.deepEqual([dropped._tag, dropped.op], ['CloudBrowserUpstreamError', 'navigate']);
  assert.match(dropped.message, /net::ERR_/);
  assert.equal((await lease.call({ kind: 'navigate', url: site.page('Fine') })).status, 200);
});

test('a click that navigates answers with the new page', async () => {
  const next = site.page((_, response) =>
    setTimeout(() => response.setHeader('content-type', 'text/html').end('Arrived'), 300),
  );
  await using lease = await open(`<form method="post" action="${next}"><button>Send</button></form>`);
  const result = await click(lease, 'button');
  assert.deepEqual(eventOf(result, 'navigated'), { kind: 'navigated', url: next, status: 200 });
  assert.match(result.changes, /Arrived/);
});

test('a page that spins fails its calls, and a navigation gets away from it', async () => {
  await using lease = await open(`<button onclick="for (;;);">Spin</button>`);
  assert.equal((await lease.fails({ kind: 'click', selector: 'button', timeoutMs: 3000 })).recovery, 'observe');
  assert.equal((await lease.fails({ kind: 'snapshot', timeoutMs: 300 }))._tag, 'CloudBrowserTimeout');
  assert.match((await lease.call({ kind: 'navigate', url: site.page('Calm'), observe: true })).changes, /Calm/);
});

test('a crash is reported, and the lease goes on', async () => {
  const hoard = 'for (const kept = []; ; ) kept.push(new Array(4e6).fill(0.5))';
  await using lease = await open(`<button onclick="${hoard}">Hoard</button>`);
  assert.equal((await lease.fails({ kind: 'click', selector: 'button' })).reason, 'crashed');
  const basic = await lease.fails({ kind: 'snapshot' });
  assert.deepEqual([basic._tag, /crashed/.test(basic.message)], ['CloudBrowserUpstreamError', true]);
  assert.equal((await tabsOf(lease))[0].crashed, true);
  assert.match((await lease.call({ kind: 'navigate', url: site.page('Again'), observe: true })).changes, /Again/);
});

test('an aborted call frees its tab, and one that was still queued never runs', async () => {
  await using lease = await open('Start');
  const [stuck, queued] = [site.page(never), site.page('Queued')];
  const abort = new AbortController();
  const first = lease.send({ kind: 'navigate', url: stuck }, { signal: abort.signal }).catch(() => {});
  await until(() => site.hits(new URL(stuck).pathname).length);
  const second = await lease.fails({ kind: 'navigate', url: queued, timeoutMs: 200 });
  assert.deepEqual([second._tag, second.retryable], ['CloudBrowserTimeout', true]);
  abort.abort();
  await first;
  assert.match(await treeOf(lease, { timeoutMs: 15_000 }), /Start/);
  assert.deepEqual(site.hits(new URL(queued).pathname), []);
});

test('a lease has the screen, language, clock and colours that it asked for, in every frame', async () => {
  const facts = `<script>document.write([navigator.language, (1.5).toLocaleString(),
    Intl.DateTimeFormat().resolvedOptions().timeZone, matchMedia('(prefers-color-scheme: dark)').matches].join(' '))</script>`;
  const inner = site.crossSite(site.page(`Frame: ${facts}`));
  const url = site.page(
    `Top: ${facts} <script>document.write(innerWidth, 'x', innerHeight)</script><iframe src="${inner}"></iframe>`,
  );
  const options = {
    viewport: { width: 800, height: 500 },
    locale: 'pt_br',
    timeZone: 'asia/tokyo',
    colorScheme: 'dark',
  };
  await using lease = await stack.agent().open(url, options);
  const tree = await treeOf(lease);
  assert.match(tree, /Top: pt-BR 1,5 Asia\/Tokyo true 800x500/);
  assert.match(tree, /Frame: pt-BR 1,5 Asia\/Tokyo true/);
  const { headers } = site.hits(new URL(url).pathname)[0];
  assert.match(headers['accept-language'], /^pt-BR/);
  assert.match(headers['user-agent'], /Chrome/);
  const failure = await stack.agent().fails({ kind: 'open', timeZone: 'Europe/Atlantis' });
  assert.deepEqual([failure._tag, /Atlantis/.test(failure.message)], ['InvalidInput', true]);
});
