import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startStack } from '../support/index.js';
import { click, eventOf, tabsOf, treeOf } from './pages.js';

const stack = await startStack();
after(() => stack.stop());
const { site } = stack;
const open = (html, fields) => stack.agent().open(site.page(html), fields);
const ASK = { dialogs: 'ask', popups: 'report' };
const asking = (code) => `<button onclick="this.after(' Answer: ' + ${code})">Ask</button>`;
const CLINGING = `<button>Edit</button><script>onbeforeunload = (event) => event.preventDefault()</script>`;

test('by default an alert is accepted, a confirmation is dismissed, and a page cannot refuse to be left', async () => {
  await using lease = await open(asking(`(alert('Hello'), confirm('Sure?'))`) + CLINGING);
  const result = await click(lease, 'button:first-child');
  assert.deepEqual(
    result.events.map(({ type, message, accepted }) => [type, message, accepted]),
    [
      ['alert', 'Hello', true],
      ['confirm', 'Sure?', false],
    ],
  );
  assert.match(result.changes, /Answer: false/);
  const url = site.page('Next');
  assert.deepEqual(await lease.call({ kind: 'navigate', url }), {
    leaseId: lease.opened.leaseId,
    url,
    status: 200,
    title: null,
  });
});

test('when asked, a dialog is told of, is in the way, and takes its answer', async () => {
  await using lease = await open(asking(`prompt('Name?', 'Nobody')`), ASK);
  assert.equal((await lease.fails({ kind: 'dialog', accept: true })).reason, 'no_dialog');
  assert.deepEqual((await click(lease, 'button')).events, [
    { kind: 'dialog', type: 'prompt', message: 'Name?', accepted: null },
  ]);
  assert.equal((await lease.fails({ kind: 'read' })).reason, 'dialog_open');
  assert.match(
    (await lease.call({ kind: 'dialog', accept: true, text: 'Ines', observe: true })).changes,
    /Answer: Ines/,
  );
  await click(lease, 'button');
  assert.match((await lease.call({ kind: 'dialog', accept: true, observe: true })).changes, /Answer: Nobody/);
});

test('a dialog answers a call that is waiting', async () => {
  await using lease = await open(`<button onclick="setTimeout(alert, 1200, 'Late')">Go</button>`, ASK);
  await click(lease, 'button');
  assert.equal((await lease.fails({ kind: 'wait', text: 'Never', timeoutMs: 60_000 })).reason, 'dialog_open');
});

test('an alert during a load is told of, and the load goes on after it', async () => {
  await using lease = await open('Start', ASK);
  const result = await lease.call({
    kind: 'navigate',
    url: site.page(`<script>alert('Shut')</script>After`),
    observe: true,
  });
  assert.equal(eventOf(result, 'dialog').message, 'Shut');
  assert.match((await lease.call({ kind: 'dialog', accept: true, observe: true })).changes, /After/);
});

test('when asked, leaving a page that objects is up to the caller', async () => {
  await using lease = await open(CLINGING, ASK);
  await click(lease, 'button');
  const leave = async () =>
    assert.equal(
      (await lease.fails({ kind: 'navigate', url: site.page('Elsewhere'), observe: true })).reason,
      'dialog_open',
    );
  await leave();
  await lease.call({ kind: 'dialog', accept: false });
  assert.match(await treeOf(lease), /Edit/);
  await leave();
  assert.match((await lease.call({ kind: 'dialog', accept: true, observe: true })).changes, /Elsewhere/);
});

for (const [dialogs, trap] of [
  ['ask', `for (;;) alert('Again')`],
  ['auto', `setInterval(alert, 0, 'Again')`],
]) {
  test(`a navigation gets away from endless alerts (${dialogs})`, async () => {
    await using lease = await open(`<button onclick="${trap}">Trap</button>`, { dialogs });
    await lease.send({ kind: 'click', selector: 'button', timeoutMs: 2000 });
    assert.match((await lease.call({ kind: 'navigate', url: site.page('Free'), observe: true })).changes, /Free/);
  });
}

test("a popup's dialog, which stops its opener too, is named", async () => {
  await using lease = await open(
    `<button onclick="window.open('${site.page(asking(`confirm('Allow?')`))}')">Open</button>`,
    ASK,
  );
  await click(lease, 'button');
  const { tabId } = (await tabsOf(lease))[1];
  await click(lease, 'button', { tabId });
  assert.match((await lease.fails({ kind: 'read' })).message, new RegExp(`tab ${tabId}.*Allow`));
  assert.match((await lease.call({ kind: 'dialog', tabId, accept: true, observe: true })).changes, /Answer: true/);
});
