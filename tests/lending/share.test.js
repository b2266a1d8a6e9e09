import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { click, eventOf, never, refOf, tabsOf, treeOf } from '../browsing/pages.js';
import { assertHas, BUTTON, closedBooks, DESK, statusOf } from '../leases/books.js';
import { failureOf, resultOf, startStack, until } from '../support/index.js';
import { attachment, idsOf, lend, tabs } from './lending.js';

const stack = await startStack();
after(() => stack.stop());
const { site } = stack;

const COUNTER = `<p id="count">Count 0</p><button onclick="count.textContent = 'Count ' + ++presses">Add</button>
  <script>presses = 0</script>`;

/** A lease at `html`, with `lend` for its borrowers. */
async function open(html, fields, claims) {
  const owner = stack.agent(claims);
  const lease = await owner.open(site.page(html), fields);
  return { ...lease, owner, lend: (...rest) => lend(stack, owner, lease, ...rest) };
}

const go = (lease, html) => lease.call({ kind: 'navigate', url: site.page(html) });

test('nothing is shared by default, and a share names one agent and session of one team', async () => {
  await using lease = await open('Private');
  const { teamId } = lease.owner;
  const refusal = async (claims) => (await stack.agent(claims).lease(lease.leaseId).fails({ kind: 'status' }))._tag;
  assert.equal(await refusal({ teamId, agentId: 'ana' }), 'CloudBrowserLeaseNotFound');
  assertHas(await statusOf(await lease.lend('ana')), { state: 'ready' });
  for (const claims of [{ agentId: 'ana' }, { teamId, agentId: 'ana', sessionId: 'other' }, { teamId, agentId: 'bo' }])
    assert.equal(await refusal(claims), 'CloudBrowserLeaseNotFound');
});

test('a borrower has no tab until it goes somewhere, and simultaneous first calls open one', async () => {
  await using lease = await open('Private');
  const ana = await lease.lend('ana');
  assert.deepEqual([await tabsOf(ana), (await statusOf(ana)).selectedTabId], [[], undefined]);
  for (const operation of [
    { kind: 'read' },
    { kind: 'navigate', history: 'reload' },
    { kind: 'tabs', action: 'close' },
  ])
    assert.match((await ana.fails(operation)).message, /No tab is selected yet/);
  await Promise.all([go(ana, 'Hers'), go(ana, 'Hers'), go(ana, 'Hers')]);
  assert.deepEqual([await idsOf(ana), await idsOf(lease)], ['t2*', 't1* t2']);
  assert.equal((await statusOf(ana)).selectedTabId, 't2');
  assert.match(await treeOf(lease), /Private/);
});

test('two agents work in their own tabs at once, and one that is stuck holds up nobody', async () => {
  await using lease = await open(COUNTER);
  const [ana, bo] = [await lease.lend('ana'), await lease.lend('bo')];
  await Promise.all([go(ana, COUNTER), go(bo, COUNTER)]);
  const add = async (caller, times) => {
    for (let done = 0; done < times; done++) await click(caller, 'button');
    return /Count \d+/.exec(await treeOf(caller))[0];
  };
  assert.deepEqual(await Promise.all([add(lease, 2), add(ana, 5), add(bo, 3)]), ['Count 2', 'Count 5', 'Count 3']);

  const url = site.page(never);
  const stuck = ana.fails({ kind: 'navigate', url, observe: true });
  await until(() => site.hits(new URL(url).pathname).length);
  assert.equal(await add(bo, 1), 'Count 4');
  await tabs(ana, 'close');
  assert.equal((await stuck).reason, 'tab_closed');
});

test("another's tab, open or closed, is the same as one that never existed", async () => {
  await using lease = await open('Private');
  const [ana, bo] = [await lease.lend('ana'), await lease.lend('bo')];
  await go(bo, COUNTER);
  await tabs(bo, 'open');
  await tabs(bo, 'close');
  await go(ana, COUNTER);
  assert.equal(await idsOf(ana), 't4*');

  const operations = [
    ...['snapshot', 'read', 'screenshot', 'pdf'].map((kind) => ({ kind })),
    ...['click', 'hover', 'inspect'].map((kind) => ({ kind, selector: 'button' })),
    ...['select', 'close'].map((action) => ({ kind: 'tabs', action })),
    { kind: 'navigate', url: site.origin },
    { kind: 'press', key: 'Enter' },
    { kind: 'logs', source: 'network' },
    { kind: 'dialog', accept: true },
    { kind: 'wait', text: 'Count' },
    { kind: 'batch', steps: [{ kind: 'snapshot' }] },
  ];
  for (const operation of operations) {
    const failureAt = async (tabId) => JSON.stringify(await ana.fails({ ...operation, tabId })).replaceAll(tabId, '');
    const unknown = await failureAt('t99');
    assert.match(unknown, /not_found/);
    for (const tabId of ['t1', 't2', 't3']) assert.equal(await failureAt(tabId), unknown);
  }
  const look = await ana.call({ kind: 'batch', tabId: 't1', observe: true, steps: [{ kind: 'download' }] });
  assert.equal(look.changes, '');

  const ref = refOf(await treeOf(bo), 'Add');
  await treeOf(ana);
  assert.equal((await ana.fails({ kind: 'click', ref })).reason, 'stale_ref');
  for (const caller of [ana, bo]) assert.match(await treeOf(caller), /Count 0/);
});

test("a popup is its opener's, however it opens, and only the one who opened it follows it", async () => {
  await using lease = await open('Private');
  const [ana, bo] = [await lease.lend('ana'), await lease.lend('bo')];
  const popup = site.page('<button onclick="window.close()">Done</button>');
  const links = `<a id="plain" href="${popup}">A</a> <a id="blank" target="_blank" href="${popup}">B</a>
    <button onclick="window.open('${popup}')">C</button>`;
  await go(ana, links);
  await go(bo, 'His');
  for (const [selector, modifiers] of [['button'], ['#blank'], ['#plain', ['Control']]]) {
    const { tabId, selected } = eventOf(await click(ana, selector, { modifiers }), 'popup');
    assert.deepEqual([selected, await idsOf(ana), await idsOf(bo)], [true, `t2 ${tabId}*`, 't3*']);
    assert.equal(await idsOf(lease), `t1* t2 t3 ${tabId}`);
    await click(ana, 'button');
    await until(async () => (await idsOf(ana)) === 't2*');
  }
  for (const other of [lease, bo]) assert.deepEqual((await other.call({ kind: 'read' })).events ?? [], []);
});

test('dialogs, downloads, the clipboard and cursors do not cross between borrowers', async () => {
  await using lease = await open('Private', { dialogs: 'ask' });
  const [ana, bo] = [await lease.lend('ana'), await lease.lend('bo')];
  const form = `<input id="note" value="Her note"><input id="file" type="file"><p>${'word '.repeat(200)}</p>
    <a href="${site.page(attachment('Her file'))}">Save</a><button onclick="confirm('Her question')">Ask</button>`;
  await go(ana, form);
  await go(bo, form.replace('Her note', ''));

  await click(ana, '#note');
  for (const key of ['Control+a', 'Control+c']) await ana.call({ kind: 'press', key, observe: true });
  const { cursor } = await ana.call({ kind: 'read', maxChars: 100 });
  const { downloadId } = eventOf(await click(ana, 'a'), 'download');
  assert.equal(String(await ana.call({ kind: 'download', downloadId })), 'Her file');
  assert.equal(eventOf(await click(ana, 'button'), 'dialog').message, 'Her question');

  const pasted = await bo.call({ kind: 'press', selector: '#note', key: 'Control+v', observe: true });
  assert.deepEqual(pasted.events ?? [], []);
  assert.doesNotMatch(await treeOf(bo), /Her note/);
  assert.equal((await bo.fails({ kind: 'read', cursor }))._tag, 'InvalidInput');
  assert.equal((await bo.fails({ kind: 'dialog', accept: true })).message, 'No dialog is open in tab t3.');
  assert.deepEqual((await bo.call({ kind: 'download' })).downloads, []);
  assert.equal((await bo.fails({ kind: 'download', downloadId })).reason, 'not_found');
  assert.equal((await bo.fails({ kind: 'upload', selector: '#file', files: [{ downloadId }] })).reason, 'not_found');

  assert.equal(String(await lease.call({ kind: 'download', downloadId })), 'Her file');
  await ana.call({ kind: 'dialog', accept: false });
  await ana.call({ kind: 'fill', selector: '#note', value: '' });
  assert.match((await ana.call({ kind: 'press', key: 'Control+v', observe: true })).changes, /Her note/);
});

test('two callers on one tab each get the changes since their own look', async () => {
  await using lease = await open(`${COUNTER}<p>One</p><p>Two</p><p>Three</p>`);
  const ana = await lease.lend('ana', 'all');
  await tabs(ana, 'select', { tabId: 't1' });
  await Promise.all([treeOf(lease), treeOf(ana)]);
  const changed = async (caller) => (await click(caller, 'button')).changes;
  assert.equal(await changed(lease), '- Count 0\n+ Count 1');
  assert.equal(await changed(lease), '- Count 1\n+ Count 2');
  assert.equal(await changed(ana), '- Count 0\n+ Count 3');
  assert.equal(await changed(lease), '- Count 2\n+ Count 4');
});

test("when a caller's tab is closed under it, no other is chosen in silence", async () => {
  await using lease = await open(COUNTER);
  const ana = await lease.lend('ana');
  await go(ana, COUNTER);
  await tabs(ana, 'open');
  await tabs(lease, 'close', { tabId: 't3' });
  assert.equal((await statusOf(ana)).selectedTabId, undefined);
  for (const operation of [
    { kind: 'navigate', url: site.origin },
    { kind: 'click', selector: 'button' },
    { kind: 'read' },
  ])
    assert.match((await ana.fails(operation)).message, /Tab t3 is closed, and no other is selected/);
  assert.match(await treeOf(ana, { tabId: 't2' }), /Count 0/);
  await go(ana, 'Afresh');
  assert.deepEqual([await idsOf(ana), await idsOf(lease)], ['t2 t4*', 't1* t2 t4']);

  await tabs(await lease.lend('bo', 'all'), 'close', { tabId: 't1' });
  assert.equal((await lease.fails({ kind: 'read' })).reason, 'tab_closed');
});

test('borrowers cannot use up the tabs of the owner', async () => {
  await using lease = await open('Private');
  const borrowers = await Promise.all(['a', 'b', 'c', 'd', 'e'].map((name) => lease.lend(name)));
  const last = borrowers.pop();
  for (const borrower of borrowers) {
    const replies = await Promise.all(Array.from({ length: 5 }, () => borrower.send({ kind: 'tabs', action: 'open' })));
    assert.deepEqual(replies.map(({ status }) => status).sort(), [200, 200, 200, 200, 409]);
  }
  assert.equal((await last.fails({ kind: 'tabs', action: 'open' })).reason, 'too_many_tabs');
  await go(borrowers[0], '<button onclick="window.open()">More</button>');
  assert.ok(eventOf(await click(borrowers[0], 'button'), 'popupRefused'));
  assert.equal((await tabs(lease, 'open')).tabs.length, 18);
});

test('a borrower cannot close, suspend or lend on, and leaving keeps its tabs and the bill with the owner', async () => {
  const lease = await open('Private');
  const ana = await lease.lend('ana', 'all');
  await go(ana, 'Hers');
  for (const operation of [{ kind: 'close' }, { kind: 'suspend' }, { kind: 'share', agentId: 'bo', sessionId: 's' }])
    assert.equal((await ana.fails(operation)).httpStatus, 403);
  await ana.call({ kind: 'unshare' });
  assert.equal((await ana.fails({ kind: 'read' }))._tag, 'CloudBrowserLeaseNotFound');
  assert.match(await treeOf(lease, { tabId: 't2' }), /Hers/);
  await lease.close();
  const executions = await closedBooks(stack, lease.owner.teamId);
  assert.deepEqual(
    executions.map(({ agentId, state }) => [agentId, state]),
    [['agent', 'settled']],
  );
});

test('a revoked borrower is refused from its next call on, and a new share gives it nothing back', async () => {
  await using lease = await open('Private');
  const ana = await lease.lend('ana');
  await go(ana, 'Hers');
  const waiting = ana.fails({ kind: 'wait', text: 'Never', timeoutMs: 120_000 });
  const share = `/v1/teams/${lease.owner.teamId}/leases/${lease.leaseId}/shares/ana/session`;
  resultOf(await stack.admin.request('DELETE', share));
  for (const failure of [await ana.fails({ kind: 'snapshot' }), await waiting])
    assert.equal(failure._tag, 'CloudBrowserLeaseNotFound');
  resultOf(await stack.admin.request('PUT', share, {}));
  assert.deepEqual([await idsOf(ana), await idsOf(lease)], ['', 't1* t2']);
});

test("a share narrowed to a borrower's own tabs holds at once, also for its selected tab", async () => {
  await using lease = await open('Private');
  const ana = await lease.lend('ana', 'all');
  await tabs(ana, 'select', { tabId: 't1' });
  assert.match(await treeOf(ana), /Private/);
  await lease.lend('ana', 'own');
  assert.equal((await ana.fails({ kind: 'read' })).reason, 'not_found');
  await go(ana, 'Hers');
  assert.equal(await idsOf(ana), 't2*');
  assert.match(await treeOf(lease), /Private/);
});

test("cookies are shared, so a borrower's token must list the profile", async () => {
  const claims = { profiles: ['work'] };
  await using lease = await open('<script>document.cookie = "user=ines"</script>', { profile: 'work' }, claims);
  const show = { kind: 'navigate', url: site.page('<body><script>document.body.append(document.cookie)</script>') };
  assert.equal((await (await lease.lend('ana')).fails(show)).httpStatus, 403);
  const bo = await lease.lend('bo', 'own', claims);
  await bo.call(show);
  assert.match(await treeOf(bo), /user=ines/);
});

test('a takeover pauses everyone, and each then has its own tab again', async () => {
  await using lease = await open('Private');
  const ana = await lease.lend('ana');
  await go(ana, 'Hers');
  const member = stack.member(lease.owner.teamId);
  const act = (action) => member.request('POST', `/v1/leases/${lease.leaseId}/member`, action);
  resultOf(await member.request('POST', `/v1/leases/${lease.leaseId}/takeover`, {}));
  for (const caller of [lease, ana])
    assert.equal(failureOf(await caller.send({ kind: 'snapshot' }))._tag, 'CloudBrowserLeasePaused');
  resultOf(await act({ kind: 'resume' }));
  assert.match(await treeOf(ana), /Hers/);
  assert.match(await treeOf(lease), /Private/);
});

test("a person whom a borrower asks for starts in its tab, and leaves the owner's selection alone", async () => {
  await using lease = await open(DESK);
  const ana = await lease.lend('ana');
  await go(ana, DESK);
  const member = stack.member(lease.owner.teamId);
  const act = (action) => member.request('POST', `/v1/leases/${lease.leaseId}/member`, action).then(resultOf);
  const asker = stack.agent({ teamId: lease.owner.teamId, agentId: 'ana' });
  const handOff = () => asker.request('POST', `/v1/leases/${lease.leaseId}/handoff`, {}).then(resultOf);
  const popup = site.page('Signed in');
  await handOff();
  await act({ kind: 'click', ...BUTTON });
  await stack.restartWorker();
  await act({ kind: 'click', ...BUTTON });
  await act({ kind: 'resume' });
  assert.match(await treeOf(ana), /Pressed 2/);
  assert.match(await treeOf(lease), /Pressed 0/);

  await go(ana, `<body style="height: 500px" onclick="window.open('${popup}')">`);
  await handOff();
  await act({ kind: 'click', ...BUTTON });
  await until(() => site.hits(new URL(popup).pathname).length);
  await act({ kind: 'resume' });
  assert.deepEqual([await idsOf(ana), await idsOf(lease)], ['t2 t3*', 't1* t2 t3']);
});

test("a person's note goes to whoever asked and to those who see all, and not to other borrowers", async () => {
  await using lease = await open('Private');
  const [ana, bo] = [await lease.lend('ana'), await lease.lend('bo')];
  await Promise.all([go(ana, 'Hers'), go(bo, 'His')]);
  const { teamId } = lease.owner;
  resultOf(await stack.agent({ teamId, agentId: 'ana' }).request('POST', `/v1/leases/${lease.leaseId}/handoff`, {}));
  const handback = { kind: 'resume', note: 'Signed in' };
  resultOf(await stack.member(teamId).request('POST', `/v1/leases/${lease.leaseId}/member`, handback));
  const noteFor = async (caller) =>
    eventOf(await caller.call({ kind: 'wait', handback: true }), 'handback').note ?? null;
  assert.deepEqual(await Promise.all([ana, lease, bo].map(noteFor)), ['Signed in', 'Signed in', null]);
});

test('a borrower with no tab can wait for a handback', async () => {
  await using lease = await open('Private');
  const ana = await lease.lend('ana');
  await ana.call({ kind: 'wait', handback: true });
  assert.deepEqual(await tabsOf(ana), []);
});

test('whose tabs and downloads are whose outlasts a restart', async () => {
  await using lease = await open('Private');
  const [ana, bo] = [await lease.lend('ana'), await lease.lend('bo')];
  await go(ana, 'Hers');
  await go(ana, attachment('Her file'));
  await ana.call({ kind: 'download', downloadId: 'd1' });
  await go(bo, 'His');
  await stack.restartWorker();
  assert.deepEqual(await Promise.all([lease, ana, bo].map(idsOf)), ['t1* t2 t3', 't2*', 't3*']);
  assert.equal(String(await ana.call({ kind: 'download', downloadId: 'd1' })), 'Her file');
  assert.deepEqual((await bo.call({ kind: 'download' })).downloads, []);
});
