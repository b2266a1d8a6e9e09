import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startStack, until } from '../support/index.js';
import { click, eventOf, never, sizeOf, tabsOf, treeOf } from './pages.js';

const stack = await startStack();
after(() => stack.stop());
const { site } = stack;
const open = (html, fields) => stack.agent().open(site.page(html), fields);
const ids = (tabs) => tabs.map(({ tabId, selected }) => tabId + (selected ? '*' : '')).join(' ');

test('tabs open, select and close, and an id is never given twice', async () => {
  await using lease = await open('<title>One</title>First');
  const tabs = (fields) => lease.call({ kind: 'tabs', ...fields });
  const url = site.page('<title>Two</title>Second');
  const opened = await tabs({ action: 'open', url, observe: true });
  assert.deepEqual(opened.tabs[1], { tabId: 't2', url, title: 'Two', selected: true });
  assert.match(opened.changes, /Second/);
  assert.match(await treeOf(lease, { tabId: 't1' }), /First/);
  assert.deepEqual(sizeOf(await lease.call({ kind: 'screenshot', tabId: 't1' })), [1280, 720]);
  assert.equal(ids((await tabs({ action: 'close' })).tabs), 't1*');
  assert.equal((await lease.fails({ kind: 'snapshot', tabId: 't2' })).reason, 'tab_closed');
  assert.equal((await lease.fails({ kind: 'tabs', action: 'select', tabId: 't9' })).reason, 'not_found');
  assert.equal(ids((await tabs({ action: 'close' })).tabs), 't3*');
  await lease.fails({ kind: 'tabs', action: 'open', url: site.page((request) => request.socket.destroy()) });
  assert.equal(ids(await tabsOf(lease)), 't3*');
});

test('a stuck tab holds up no other, and closing it answers its call', async () => {
  await using lease = await open('First');
  await lease.call({ kind: 'tabs', action: 'open' });
  const url = site.page(never);
  const stuck = lease.fails({ kind: 'navigate', tabId: 't2', url });
  await until(() => site.hits(new URL(url).pathname).length);
  assert.match(await treeOf(lease, { tabId: 't1' }), /First/);
  await lease.call({ kind: 'tabs', action: 'close', tabId: 't2' });
  assert.equal((await stuck).reason, 'tab_closed');
});

test('by default a popup is selected until it closes', async () => {
  const popup = site.page(`<button onclick="opener.document.body.append('Allowed'); window.close()">Allow</button>`);
  await using lease = await open(`<button onclick="open('${popup}', '', 'width=400')">Sign in</button>`);
  const opened = await click(lease, 'button');
  assert.deepEqual(opened.events, [{ kind: 'popup', tabId: 't2', url: popup, selected: true }]);
  assert.match(opened.changes, /button "Allow"/);
  await click(lease, 'button');
  await until(async () => ids(await tabsOf(lease)) === 't1*');
  assert.match(await treeOf(lease), /Allowed/);
});

test('when asked, a popup is only told of, however it was opened', async () => {
  const url = site.crossSite(site.page('Other'));
  await using lease = await open(
    `<a id="blank" target="_blank" href="${url}">New</a> <a id="plain" href="${url}">Plain</a>`,
    { popups: 'report' },
  );
  assert.deepEqual(eventOf(await click(lease, '#blank'), 'popup'), {
    kind: 'popup',
    tabId: 't2',
    url,
    selected: false,
  });
  assert.equal(eventOf(await click(lease, '#plain', { modifiers: ['Control'] }), 'popup')?.url, url);
  assert.equal(ids(await tabsOf(lease)), 't1* t2 t3');
  assert.match(await treeOf(lease, { tabId: 't2' }), /Other/);
  assert.match(await treeOf(lease, { tabId: 't3' }), /Other/);
});

test('a lease has eight tabs at most, and a page that asks for more still works', async () => {
  const ninth = site.page('Ninth');
  await using lease = await open(`<button onclick="window.open('${ninth}'); this.after('Tried')">More</button>`);
  for (let count = 1; count < 8; count++) await lease.call({ kind: 'tabs', action: 'open' });
  assert.equal((await lease.fails({ kind: 'tabs', action: 'open' })).reason, 'too_many_tabs');
  const result = await click(lease, 'button', { tabId: 't1' });
  assert.ok(eventOf(result, 'popupRefused'));
  assert.match(result.changes, /Tried/);
  assert.equal((await tabsOf(lease)).length, 8);
});

test('a page that renders in frames keeps its pace when another tab has come in front of it', async () => {
  const counter = `<button onclick="count(0)">Count</button> <a target="_blank" href="${site.page('Other')}">New</a><p></p>
    <script>
      function count(frames) {
        document.querySelector('p').textContent = frames < 9 ? 'Frame ' + frames : 'Drawn';
        if (frames < 9) requestAnimationFrame(() => count(frames + 1));
      }
    </script>`;
  for (const cover of [(lease) => lease.call({ kind: 'tabs', action: 'open' }), (lease) => click(lease, 'a')]) {
    await using lease = await open(counter);
    await cover(lease);
    assert.match((await click(lease, 'button', { tabId: 't1' })).changes, /Drawn/);
  }
});

test('a page sees an ordinary window of the size of its viewport', async () => {
  const facts = `[outerWidth, outerHeight, innerWidth, innerHeight, matchMedia('(display-mode: browser)').matches]`;
  await using lease = await open(`<script>document.write(${facts})</script>`);
  const url = site.page(`<script>document.write(${facts})</script>`);
  await lease.call({ kind: 'tabs', action: 'open', url });
  for (const tabId of ['t1', 't2']) assert.match(await treeOf(lease, { tabId }), /1280,720,1280,720,true/);
});
