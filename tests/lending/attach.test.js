import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { after, afterEach, beforeEach, test } from 'node:test';
import { reaching } from '../browsing/reaching.js';
import { click, eventOf, sizeOf, tabsOf, treeOf } from '../browsing/pages.js';
import { assertHas, closedBooks, statusOf } from '../leases/books.js';
import { failureOf, isRunning, resultOf, startSite, startStack, until } from '../support/index.js';
import { startDesktop, startTunnel } from './desktop.js';
import { ACCOUNT, attachment, idsOf, lend, SIGN_IN, tabs } from './lending.js';

const tunnel = await startTunnel();
const stack = await startStack({ env: { OYSTER_ALLOW_ATTACH: tunnel.host } });
after(() => Promise.all([stack.stop(), tunnel.stop()]));
/** A server that the user may reach, and a lease may not. */
let canary;
beforeEach(async () => (canary = await startSite()));
afterEach(() => canary.stop());
const { site } = stack;
const [signIn, account] = [site.page(SIGN_IN), site.page(ACCOUNT)];
const SIGNED_IN = /user=ines with token of 127/;
/** An expression that tells whether a request got there. */
const reach = (url) => `fetch('${url}', { mode: 'no-cors' }).then(() => true, () => false)`;

/** An attachment of a new team, for its agent and for `ana`. */
function registry() {
  const agent = stack.agent();
  const path = `/v1/teams/${agent.teamId}/attachments/desk`;
  return {
    agent,
    request: (method, body, rest = '') => stack.admin.request(method, path + rest, body),
    put: (fields, tabs) =>
      stack.admin.request('PUT', path, {
        url: tunnel.url,
        agents: [{ agentId: 'agent', tabs }, { agentId: 'ana' }],
        ...fields,
      }),
    open: (url, fields) => agent.open(url, { attachment: 'desk', ...fields }),
  };
}

/** A desktop with a signed-in tab, registered with that access to its tabs. */
async function attached(access, fields) {
  const desktop = await startDesktop();
  const own = await desktop.newTab(signIn);
  await own.go(account);
  Object.assign(tunnel, {
    upstream: desktop.endpoint,
    path: '/devtools/browser/first',
    isCut: false,
    isLost: false,
    requests: [],
    commands: [],
  });
  const team = registry();
  resultOf(await team.put(fields, access));
  return { ...desktop, ...team, own };
}

test('a signed-in Chromium is attached, driven, cut off, reached again and released, and is left as it was', async () => {
  await using desk = await attached('all', { headers: { authorization: 'Bearer key-of-the-desk' } });
  const before = await desk.urls();
  assert.equal(tunnel.requests.length, 0);
  resultOf(await desk.request('POST', {}, '/prepare'));
  assert.equal(tunnel.requests[0].headers.authorization, 'Bearer key-of-the-desk');

  const lease = await desk.open(
    site.page(`<button onclick="this.after('Pressed'); window.open('${account}')">Go</button>`),
  );
  assert.match((await click(lease, 'button')).changes, SIGNED_IN);
  const listed = await tabsOf(lease);
  assertHas(listed[2], { tabId: 't3', url: account, title: 'Account', selected: false });
  assert.match(await treeOf(lease, { tabId: 't3' }), SIGNED_IN);

  tunnel.cut();
  await until(async () => (await statusOf(lease)).state === 'reconnecting');
  assertHas(await lease.fails({ kind: 'read', timeoutMs: 1_000 }), { retryable: true });
  tunnel.mend();
  assert.deepEqual(await tabsOf(lease), listed);
  assert.match(await treeOf(lease, { tabId: 't1' }), /Pressed/);

  const told = [await desk.request('GET'), await desk.request('DELETE')].map(({ bytes }) => bytes);
  assertHas(await statusOf(lease), { state: 'ended', endReason: 'released' });
  await until(() => !tunnel.isInUse());
  assert.deepEqual(await desk.urls(), before);
  assert.ok(isRunning(desk.pid));
  await desk.own.go(site.page(ACCOUNT));
  assert.match(await desk.own.text(), SIGNED_IN);
  assert.equal((await desk.request('GET')).status, 404);
  assert.doesNotMatch([...told, ...stack.logs].join(), new RegExp(`key-of-the-desk|${tunnel.host}/`));
  assert.equal((await closedBooks(stack, desk.agent.teamId)).length, 1);
});

for (const access of ['own', 'all']) {
  test(`with access to ${access} tabs, those that no step names are left alone`, async () => {
    await using desk = await attached(access);
    const size = await desk.own.evaluate('[innerWidth, innerHeight]');
    const lease = await desk.open(site.page('Ours'), { viewport: { width: 500, height: 400 } });
    assert.deepEqual(sizeOf(await lease.call({ kind: 'screenshot' })), [500, 400]);
    const later = [];
    for (let count = 0; count < 9; count++) later.push(await desk.newTab(site.page('Later')));
    assert.equal((await tabsOf(lease)).length, access === 'own' ? 1 : 11);
    const [tab] = later;

    await tab.evaluate(`void window.open('${canary.origin}/popup')`);
    await tab.go(canary.page('Intranet'));
    await until(() => canary.hits('/popup').length);
    const asked = once(desk.cdp.events, 'Page.javascriptDialogOpening');
    const answer = tab.evaluate('confirm("Sure?")');
    await asked;
    await treeOf(lease);
    await tab.send('Page.handleJavaScriptDialog', { accept: true });
    assert.equal(await answer, true);
    await tab.send('Page.navigate', { url: site.route('/theirs.txt', attachment('Theirs')) });
    await until(() => readdirSync(desk.downloads).includes('theirs.txt'));
    assert.deepEqual((await lease.call({ kind: 'download' })).downloads, []);
    assert.deepEqual(await desk.own.evaluate('[innerWidth, innerHeight]'), size);

    await lease.close();
    await until(() => !tunnel.isInUse());
    assert.equal((await desk.urls()).length, 12);
    for (const { targetId } of [desk.own, ...later])
      assert.deepEqual([...tunnel.sentTo(targetId)], ['Runtime.runIfWaitingForDebugger']);
  });
}

test('existing tabs are hidden from those without access, and forbidden or private ones from everyone', async () => {
  await using desk = await attached('all');
  await desk.newTab(canary.page('Intranet'));
  await desk.newTab('chrome://version/');
  await desk.newTab(site.page('Private window'), await desk.cdp.send('Target.createBrowserContext'));
  await using lease = await desk.open(site.page('Ours'));
  assert.equal(await idsOf(lease), 't1* t2');
  const ana = await lend(stack, desk.agent, lease, 'ana');
  assert.deepEqual([await idsOf(ana), (await ana.fails({ kind: 'read', tabId: 't2' })).reason], ['', 'not_found']);

  await desk.own.go(canary.page('Intranet'));
  assert.equal((await lease.fails({ kind: 'read', tabId: 't2' }))._tag, 'CloudBrowserUrlDenied');
  await desk.own.go('chrome://version/');
  await desk.own.go(account);
  assert.equal((await lease.fails({ kind: 'navigate', tabId: 't2', history: 'back' }))._tag, 'CloudBrowserUrlDenied');
});

test("a tab of the user's is guarded while it is driven, and is then theirs again", async () => {
  await using desk = await attached('all');
  const page = site.page(
    `<a href="${canary.origin}/away">Away</a><input><button onclick="window.open('${account}')">More</button>`,
  );
  await desk.own.go(page);
  const size = await desk.own.evaluate('[innerWidth, innerHeight]');
  const lease = await desk.open(null, { viewport: { width: 500, height: 400 } });
  await tabsOf(lease);
  await tabs(lease, 'select', { tabId: 't2' });
  assert.equal((await lease.fails({ kind: 'click', selector: 'a' }))._tag, 'CloudBrowserUrlDenied');
  assert.deepEqual(canary.requests, []);
  assert.match((await click(lease, 'button')).changes, SIGNED_IN);
  await lease.close();
  await until(() => !tunnel.isInUse());

  assert.deepEqual(await desk.urls(), ['about:blank', account, page].sort());
  await desk.own.send('Page.bringToFront');
  await until(async () => !assert.deepEqual(await desk.own.evaluate('[innerWidth, innerHeight]'), size));
  await desk.own.evaluate('document.querySelector("input").focus(), navigator.clipboard.writeText("Copied")');
  await desk.own.send('Input.dispatchKeyEvent', { type: 'keyDown', commands: ['paste'] });
  assert.equal(await desk.own.evaluate('document.querySelector("input").value'), 'Copied');
  await desk.own.go(canary.page('Intranet'));
});

test("between steps, a tab of the user's is theirs to use, and what they go to may be out of reach", async () => {
  await using desk = await attached('all');
  await using lease = await desk.open();
  await tabsOf(lease);
  await tabs(lease, 'select', { tabId: 't2' });
  assert.match(await treeOf(lease), SIGNED_IN);
  await until(() => desk.own.evaluate(reach(canary.origin)));

  const asked = once(desk.cdp.events, 'Page.javascriptDialogOpening');
  const answer = desk.own.evaluate('confirm("Sure?")');
  await asked;
  await lease.call({ kind: 'read', tabId: 't1' });
  await desk.own.send('Page.handleJavaScriptDialog', { accept: true });
  assert.equal(await answer, true);
  await desk.own.go(canary.page('Intranet'));
  assert.equal((await lease.fails({ kind: 'read' }))._tag, 'CloudBrowserUrlDenied');
  await desk.own.go(account);
  assert.match(await treeOf(lease), SIGNED_IN);

  const waiting = lease.fails({ kind: 'wait', text: 'Revision' });
  await desk.own.go('chrome://version/');
  await waiting;
  assert.equal((await lease.fails({ kind: 'read' }))._tag, 'CloudBrowserUrlDenied');
});

test("a page that the lease brought to a tab of the user's stays guarded, until they go elsewhere", async () => {
  await using desk = await attached('all');
  await using lease = await desk.open();
  await tabsOf(lease);
  await lease.call({ kind: 'navigate', tabId: 't2', url: site.page('Brought') });
  // A dialog is left to the user once the step is well over.
  const answers = (params, sessionId) =>
    desk.cdp.send('Page.handleJavaScriptDialog', { accept: true }, sessionId).catch(() => {});
  desk.cdp.events.on('Page.javascriptDialogOpening', (...event) =>
    treeOf(lease, { tabId: 't1' }).then(() => answers(...event)),
  );
  await until(() => desk.own.evaluate('confirm("Sure?")'), { everyMs: 500 });
  assert.equal(await desk.own.evaluate(reach(canary.origin)), false);
  await desk.own.go(canary.page('Intranet'));
  assert.equal(await desk.own.text(), 'Intranet');
});

test("the lease's own tabs reach no forbidden host, before or after a reconnection", async () => {
  await using desk = await attached('own');
  for (const reconnects of [false, true]) {
    const { url, tried } = reaching(site, canary.origin);
    await using lease = await desk.open(url);
    if (reconnects) await stack.restartWorker();
    assert.ok(eventOf(await click(lease, 'button'), 'navigationFailed'));
    await until(tried);
    assert.deepEqual([await idsOf(lease), canary.requests], ['t1*', []]);
  }
});

test("a service worker of the user's carries none of the lease's requests past the guard", async () => {
  await using desk = await attached('own');
  const worker = site.route('/relay.js', 'onfetch = (event) => event.respondWith(fetch(event.request))');
  await desk.own.evaluate(`navigator.serviceWorker.register('${worker}').then(() => navigator.serviceWorker.ready)`);
  await using lease = await desk.open(
    site.page(
      `<body><script>${reach(canary.origin)}.then((reached) => document.body.append('Reached: ', reached))</script>`,
    ),
  );
  await lease.call({ kind: 'wait', text: 'Reached: false' });
  assert.deepEqual(canary.requests, []);
});

test("the lease's downloads come to the agent, and not to the user's disk", async () => {
  await using desk = await attached('own');
  await using lease = await desk.open(
    site.page(`<a id="sent" href="${site.page(attachment('Sent'))}">A</a> <a id="linked" download href="${site.page('Linked')}">B</a>
      <a id="inline" download="inline.txt" href="data:text/plain,Inline">C</a>
      <a id="made" download="made.txt" onclick="href = window.URL.createObjectURL(new Blob(['Made']))">D</a>`),
  );
  for (const text of ['Sent', 'Linked', 'Inline', 'Made']) {
    const { downloadId } = eventOf(await click(lease, `#${text.toLowerCase()}`), 'download');
    assert.equal(String(await lease.call({ kind: 'download', downloadId })), text);
  }
  assert.deepEqual([(await lease.call({ kind: 'download' })).downloads.length, readdirSync(desk.downloads)], [4, []]);
});

test('a lease closed while cut off takes its tabs away once it can, and the attachment outlasts it', async () => {
  await using desk = await attached('own');
  const before = await desk.urls();
  const lease = await desk.open(
    site.page(
      `<a href="${account}">Link</a><button onclick="setTimeout(() => fetch('/cut').then(() => window.open('${account}')))">Go</button>`,
    ),
  );
  assert.ok(eventOf(await click(lease, 'a', { modifiers: ['Control'] }), 'popup'));
  const asked = new Promise((resolve) => site.route('/cut', (_, response) => resolve(response)));
  await lease.call({ kind: 'click', tabId: 't1', selector: 'button', timeoutMs: 1_500 });
  const response = await asked;
  tunnel.cut();
  await until(async () => (await statusOf(lease)).state === 'reconnecting');
  response.end();
  await until(async () => (await desk.urls()).length === before.length + 3);
  const closing = lease.close();
  await until(async () => (await statusOf(lease)).state === 'ended');
  tunnel.mend();
  await closing;
  await until(async () => !assert.deepEqual(await desk.urls(), before));

  await using next = await until(() => desk.open(account));
  assert.match(await treeOf(next), SIGNED_IN);
});

test('a different browser at the same address is reported, and never adopted', async () => {
  await using desk = await attached('all');
  const lease = await desk.open(account);
  await using other = await startDesktop();
  tunnel.cut();
  Object.assign(tunnel, { upstream: other.endpoint, isCut: false });
  await lease.fails({ kind: 'read' });
  assertHas(await statusOf(lease), { state: 'ended', endReason: 'browser_replaced' });
  await until(async () => {
    const { message } = await desk.agent.fails({ kind: 'open', attachment: 'desk' });
    return /different browser/.test(message);
  });
  assert.deepEqual(await other.urls(), ['about:blank']);
});

test('a 404 is a network failure, unless the address now shows another browser', async () => {
  await using desk = await attached('own');
  const lease = await desk.open(account);
  const dropInto = (state) => (tunnel.cut(), Object.assign(tunnel, { isCut: false, requests: [], ...state }));
  dropInto({ isLost: true });
  await until(() => tunnel.requests.length > 1);
  assertHas(await statusOf(lease), { state: 'reconnecting' });
  tunnel.isLost = false;
  assert.match(await treeOf(lease), SIGNED_IN);
  dropInto({ path: '/devtools/browser/second' });
  await until(async () => (await statusOf(lease)).endReason === 'browser_replaced');
});

test("releasing just after a restart still closes the lease's tabs, and ends a reservation at its next use", async () => {
  await using desk = await attached('own');
  const before = await desk.urls();
  const reserved = await desk.open(account, { prepare: 'first_use' });
  await desk.open(site.page('Ours'));
  await stack.restartWorker();
  resultOf(await desk.request('DELETE'));
  await until(async () => !assert.deepEqual(await desk.urls(), before));
  assert.equal((await reserved.fails({ kind: 'read' }))._tag, 'CloudBrowserLeaseNotFound');
  assertHas(await statusOf(reserved), { state: 'ended', endReason: 'released' });
});

test('an address that is not a permitted browser socket is refused with the reason', async () => {
  const { put, request } = registry();
  const refusals = [
    [`http://${tunnel.host}/json/version`, /discovery URL/],
    [`ws://${tunnel.host}/devtools/page/A1`, /one page's socket/],
    [`ws://127.0.0.1:${canary.port}/`, /OYSTER_ALLOW_ATTACH/],
    [`wss://127.0.0.1:${canary.port}/`, /OYSTER_ALLOW_ATTACH/],
    [`ws://127.0.0.1:${site.port}/`, /OYSTER_ALLOW_ATTACH/],
  ];
  for (const [url, reason] of refusals) assert.match(failureOf(await put({ url })).message, reason);
  resultOf(await put({ url: `ws://${tunnel.host}/moved` }));
  assert.match(failureOf(await request('POST', {}, '/prepare')).message, /redirect/);
  const denial = await stack.agent().fails({ kind: 'open', url: `http://${tunnel.host}/json/version` });
  assert.equal(denial._tag, 'CloudBrowserUrlDenied');
});

test('the address is checked at every connection', async () => {
  await using desk = await attached('own');
  await stack.restartWorker({ OYSTER_ALLOW_ATTACH: '' });
  const failure = await desk.agent.fails({ kind: 'open', attachment: 'desk' });
  await stack.restartWorker();
  assert.match(failure.message, /OYSTER_ALLOW_ATTACH/);
  assert.deepEqual(tunnel.requests, []);
});

test('only named agents may use it, and not with host lists, a profile or a suspension', async () => {
  await using desk = await attached('own');
  const { teamId } = desk.agent;
  const refusal = (claims, fields) =>
    stack.agent({ teamId, ...claims }).fails({ kind: 'open', attachment: 'desk', ...fields });
  assert.match((await refusal({ agentId: 'stranger' })).message, /attachment/);
  assert.match((await refusal({ allowHosts: ['a.test'] })).message, /host lists/i);
  assert.match((await refusal({ profiles: ['work'] }, { profile: 'work' })).message, /profile/);
  const lease = await desk.open(account);
  assert.match((await lease.fails({ kind: 'suspend' })).message, /cannot be suspended/);

  await stack.setTeam(teamId, { denyHosts: ['b.test'] });
  assertHas(await statusOf(lease), { state: 'ended', endReason: 'rules_tightened' });
  assert.match((await refusal()).message, /host lists/i);
});
