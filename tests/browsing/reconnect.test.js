import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startStack, until } from '../support/index.js';
import { click, never, refOf, tabsOf, treeOf } from './pages.js';

const stack = await startStack({ provider: 'browser-run' });
after(() => stack.stop());
const { site } = stack;

test('tabs, frames and downloads outlast a restart, and refs do not', async () => {
  const frames = `<iframe src="${site.page('Near')}"></iframe><iframe src="${site.crossSite(site.page('Far'))}"></iframe>`;
  await using lease = await stack.agent().open(site.page('First'));
  const file = site.page((_, response) => response.setHeader('content-disposition', 'attachment').end('Kept'));
  await lease.call({ kind: 'navigate', url: file });
  await lease.call({ kind: 'tabs', action: 'open' });
  await lease.call({ kind: 'tabs', action: 'open', url: site.page(`<button>Stay</button>${frames}`) });
  const { tabs } = await lease.call({ kind: 'tabs', action: 'close', tabId: 't2' });
  const ref = refOf(await treeOf(lease), 'Stay');

  await stack.restartWorker();
  assert.deepEqual(await tabsOf(lease), tabs);
  assert.match(await treeOf(lease), /Stay[^]*Near[^]*Far/);
  assert.equal((await lease.fails({ kind: 'click', ref })).reason, 'stale_ref');
  assert.equal(String(await lease.call({ kind: 'download', downloadId: 'd1' })), 'Kept');
  assert.equal((await lease.call({ kind: 'tabs', action: 'open' })).tabs.at(-1).tabId, 't4');
});

test('a dialog left open across a restart is dismissed, and the page is kept', async () => {
  const url = site.page(`<button onclick="this.after('Answer: ' + confirm('Sure?'))">Ask</button>`);
  await using lease = await stack.agent().open(url, { dialogs: 'ask' });
  await click(lease, 'button');
  await stack.restartWorker();
  assert.match(await treeOf(lease), /Answer: false/);
});

test('a lost socket answers a waiting call at once, and the next call goes on', async () => {
  await using lease = await stack.agent().open(site.page('Start'));
  const url = site.page(never);
  const waiting = lease.fails({ kind: 'navigate', url, timeoutMs: 120_000 });
  await until(() => site.hits(new URL(url).pathname).length);
  stack.browserRun.cutSockets();
  const failure = await waiting;
  assert.deepEqual([failure._tag, failure.recovery], ['CloudBrowserUpstreamError', 'observe']);
  assert.match(await treeOf(lease), /Start/);
});
