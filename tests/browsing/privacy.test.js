import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { resultOf, startStack, until } from '../support/index.js';
import { click, eventOf, tabsOf, treeOf } from './pages.js';

// Its back-forward cache is on, and a page restored from there repeats its console.
const stack = await startStack({ provider: 'browser-run' });
after(() => stack.stop());
const { site } = stack;
const logsOf = (lease) => Promise.all(['console', 'network'].map((source) => lease.call({ kind: 'logs', source })));

test('no part of a secret shows in a title, URL, dialog, file name or log, wherever they are cut', async () => {
  const value = 'zq7kelp-harbour-4471';
  const agent = stack.agent({ secrets: ['pass'] });
  resultOf(await stack.admin.request('PUT', `/v1/teams/${agent.teamId}/secrets/pass`, { value, hosts: ['127.0.0.1'] }));
  await using lease = await agent.open(
    site.page(`<input type="password"><button>Leak</button><script>
    document.querySelector('button').onclick = () => {
      const secret = document.querySelector('input').value;
      const cutAt = (length) => '_'.repeat(length - 8) + secret;
      document.title = cutAt(300);
      location.hash = cutAt(2000 - location.href.length);
      console.log(cutAt(1000));
      console.log({ long: cutAt(50) + '_'.repeat(200) });
      fetch(location.origin + '/' + cutAt(499 - location.origin.length));
      Object.assign(document.createElement('a'), { href: 'data:,x', download: cutAt(120) }).click();
      alert(cutAt(500));
    }</script>`),
  );
  await lease.call({ kind: 'fill', selector: 'input', secret: 'pass' });
  const result = await click(lease, 'button');
  assert.deepEqual(result.events.map(({ kind }) => kind).sort(), ['dialog', 'download', 'navigated']);
  const guess = await lease.fails({ kind: 'wait', url: 'zq7', timeoutMs: 200 });
  const answers = [result, guess, await tabsOf(lease), await logsOf(lease), await lease.call({ kind: 'download' })];
  assert.doesNotMatch(JSON.stringify(answers), /zq7/);
});

test('nothing is logged while a person has the lease, and a dialog that they leave is dealt with', async () => {
  const sent = site.page('');
  await using lease = await stack.agent({ teamId: 'hushed' }).open(
    site.page(`<body style="height: 100vh"
    onclick="console.log('Private'); fetch('${sent}?Private').then(() => document.body.append('Answer: ' + confirm('Sure?')))">`),
  );
  const path = `/v1/leases/${lease.leaseId}`;
  const member = stack.member('hushed');
  resultOf(await member.request('POST', `${path}/takeover`, {}));
  await member.request('POST', `${path}/member`, { kind: 'click', x: 50, y: 50 });
  await until(() => site.hits(new URL(sent).pathname).length);
  resultOf(await member.request('POST', `${path}/member`, { kind: 'resume', note: 'All yours' }));

  assert.equal(eventOf(await lease.call({ kind: 'wait', handback: true }), 'handback').note, 'All yours');
  await until(async () => /Answer: false/.test(await treeOf(lease)));
  await lease.call({ kind: 'navigate', url: site.crossSite(site.page('Away')) });
  await lease.call({ kind: 'navigate', history: 'back' });
  assert.doesNotMatch(JSON.stringify(await logsOf(lease)), /Private/);
  await stack.restartWorker();
  await treeOf(lease);
  assert.doesNotMatch(JSON.stringify(await logsOf(lease)), /Private/);
});
