import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { click, eventOf, never, redirectTo, refOf, tabsOf, treeOf } from '../browsing/pages.js';
import { allExecutions, assertHas, closedBooks, noBrowserLeft, statusOf } from '../leases/books.js';
import { connectCdp, PROVIDERS, startStack, until } from '../support/index.js';
import { ACCOUNT, attachment, idsOf, lend, SIGN_IN, tabs } from './lending.js';

const ALWAYS_LOST = "The tabs' history, sessionStorage and unsent input are gone.";
const suspend = (lease) => lease.call({ kind: 'suspend' });
const resume = (lease) => lease.call({ kind: 'resume' });
const go = (lease, url, fields) => lease.call({ kind: 'navigate', url, ...fields });

for (const provider of PROVIDERS) {
  test(`${provider}: a suspended lease outlasts a restart, signed in, with two bills and none for the pause`, async () => {
    await using stack = await startStack({ provider, hub: true });
    const { site } = stack;
    const agent = stack.agent();
    const times = [Date.now()];
    const lease = await agent.open(site.page(SIGN_IN));
    await go(lease, site.page(ACCOUNT));
    await tabs(lease, 'open', { url: site.page('<button>Second</button>') });
    const [listed, ref] = [await tabsOf(lease), refOf(await treeOf(lease), 'Second')];

    assertHas(await suspend(lease), { leaseId: lease.leaseId, state: 'suspended' });
    times.push(Date.now());
    const [first] = await closedBooks(stack, agent.teamId);
    await noBrowserLeft(stack);
    await stack.restartWorker();
    assert.equal((await lease.fails({ kind: 'read' })).reason, 'suspended');
    assert.deepEqual(await allExecutions(stack, agent.teamId), [first]);

    times.push(Date.now());
    assertHas(await resume(lease), {
      leaseId: lease.leaseId,
      state: 'ready',
      selectedTabId: 't2',
      lost: [ALWAYS_LOST],
    });
    assert.deepEqual(await tabsOf(lease), listed);
    assert.match(await treeOf(lease, { tabId: 't1' }), /user=ines with token of 127/);
    assert.match(await treeOf(lease), /Second/);
    assert.equal((await lease.fails({ kind: 'click', ref })).reason, 'stale_ref');
    await lease.close();
    times.push(Date.now());

    const bills = await closedBooks(stack, agent.teamId);
    const second = bills.find(({ executionId }) => executionId !== first.executionId);
    assert.deepEqual(new Set(bills), new Set([first, second]));
    assert.ok(first.usedMs > 0 && first.usedMs <= times[1] - times[0]);
    assert.ok(second.usedMs > 0 && second.usedMs <= times[3] - times[2]);
    const paid = ['hold', 'start', 'settle'];
    await until(() => !assert.deepEqual(stack.hub.steps(agent.teamId), [paid, paid]));
  });
}

describe('what comes back', () => {
  let stack, site;
  before(async () => ({ site } = stack = await startStack({ env: { OYSTER_NAVIGATION_TIMEOUT_MS: 15_000 } })));
  after(() => stack.stop());

  async function lostBy(lease) {
    await suspend(lease);
    const { lost } = await resume(lease);
    return lost.filter((sentence) => sentence !== ALWAYS_LOST).join('\n');
  }

  for (const fields of [{}, { profile: 'work' }]) {
    test(`the storage of a site that was left, through a restart and two suspensions: ${JSON.stringify(fields)}`, async () => {
      await using lease = await stack.agent({ profiles: ['work'] }).open(site.crossSite(site.page(SIGN_IN)), fields);
      await go(lease, site.page('Elsewhere'), { waitUntil: 'networkidle' });
      await stack.restartWorker();
      assert.deepEqual([await lostBy(lease), await lostBy(lease)], ['', '']);
      await go(lease, site.crossSite(site.page(ACCOUNT)));
      assert.match(await treeOf(lease), /user=ines with token of b\.test/);
    });
  }

  test('no form is sent again, and a page that a form led on to comes back', async () => {
    const [paid, ordered] = [site.page('Paid'), site.page(redirectTo(site.page('Receipt')))];
    const form = (action) => site.page(`<form method="post" action="${action}"><button>Send</button></form>`);
    await using lease = await stack.agent().open(form(ordered));
    await click(lease, 'button');
    await tabs(lease, 'open', { url: form(paid) });
    await click(lease, 'button');
    await lease.call({ kind: 'wait', networkIdle: true });
    await stack.restartWorker();

    assert.equal(
      await lostBy(lease),
      `Tab t2 is blank. It showed the answer to a form, which is not sent again: ${paid}`,
    );
    assert.match(await treeOf(lease, { tabId: 't1' }), /Receipt/);
    for (const url of [paid, ordered])
      assert.deepEqual(
        site.hits(new URL(url).pathname).map(({ method }) => method),
        ['POST'],
      );
  });

  test('nor is a form that goes by GET', async () => {
    const action = site.page('Subscribed');
    const form = `<form action="${action}#done"><input name="to" value="ines"><button>Send</button></form>`;
    await using lease = await stack.agent().open(site.page(form));
    await click(lease, 'button');
    assert.match(await lostBy(lease), /answer to a form.*\?to=ines/);
    assert.equal(site.hits(new URL(action).pathname).length, 1);
  });

  test('a locked database, or a download under way, costs only itself', async () => {
    await using lease = await stack.agent().open(site.page(SIGN_IN));
    const locking = `<body><script>const opening = indexedDB.open('busy');
      opening.onupgradeneeded = () => opening.result.createObjectStore('rows');
      opening.onsuccess = () => {
        const rows = opening.result.transaction('rows', 'readwrite').objectStore('rows');
        const again = () => (rows.put(1, 1).onsuccess = again);
        again();
        document.body.append('Locked');
      }</script>`;
    await go(lease, site.page(locking));
    await lease.call({ kind: 'wait', text: 'Locked' });
    const endless = (_, response) =>
      response.writeHead(200, { 'content-disposition': 'attachment', 'content-type': 'application/zip' }).write('Part');
    await tabs(lease, 'open', { url: site.page(endless) });
    assert.match(
      await lostBy(lease),
      /^Download d1 had not finished\.\nPart of the storage of http:\S+ was locked[^\n]*$/,
    );
    await go(lease, site.page(ACCOUNT));
    assert.match(await treeOf(lease), /user=ines with token of 127/);
  });

  test('the answer names each tab and site that did not come back, and the rest do', async () => {
    const agent = stack.agent();
    const unsaveable = `<body><script>const opening = indexedDB.open('keys');
      const key = crypto.subtle.generateKey({ name: 'AES-GCM', length: 128 }, false, ['encrypt']);
      opening.onupgradeneeded = () => opening.result.createObjectStore('keys');
      opening.onsuccess = () => key.then((key) => {
        opening.result.transaction('keys', 'readwrite').objectStore('keys').put(key, 1).onsuccess = () => document.body.append('Kept');
      })</script>`;
    await using lease = await agent.open(site.page(unsaveable));
    await lease.call({ kind: 'wait', text: 'Kept' });
    const fates = [
      [(_, response) => response.writeHead(410).end('Gone'), /t2 was answered with HTTP 410/],
      [redirectTo(site.route('/login', 'Sign in')), /t3 was at .* sent it to .*\/login/],
      [(request) => request.socket.destroy(), /t4 did not come back .* did not load/],
      [never, /t5 did not load in time/],
    ];
    for (const [index] of fates.entries()) await tabs(lease, 'open', { url: site.route(`/fate-${index}`, 'Here') });
    await tabs(lease, 'open', { url: site.crossSite(site.route('/denied', 'Here')) });
    const blob = `<button onclick="location = window.URL.createObjectURL(new Blob(['Made'], { type: 'text/html' }))">Make</button>`;
    await tabs(lease, 'open', { url: site.page(blob) });
    await click(lease, 'button');
    await tabs(lease, 'open');

    await suspend(lease);
    fates.forEach(([fate], index) => site.route(`/fate-${index}`, fate));
    await stack.setTeam(agent.teamId, { denyHosts: ['b.test'] });
    const lost = (await resume(lease)).lost.join('\n');
    const others = [/t6 did not come back/, /t7 is blank\. Its blob: page/, /Part of the storage of http:\/\/127/];
    for (const expected of [...fates.map(([, sentence]) => sentence), ...others]) assert.match(lost, expected);
    assert.doesNotMatch(lost, /\bt[18]\b/);
    assert.equal(site.hits('/denied').length, 1);
    assert.equal(await idsOf(lease), 't1 t2 t3 t4 t5 t6 t7 t8*');
    await lease.call({ kind: 'wait', tabId: 't1', text: 'Kept' });
  });

  test('borrowers get their own tabs and downloads back, and hear of a page that was lost', async () => {
    const owner = stack.agent();
    await using lease = await owner.open(site.page('Private'));
    const [ana, bo] = [await lend(stack, owner, lease, 'ana'), await lend(stack, owner, lease, 'bo')];
    await go(ana, site.page('Hers'));
    await go(ana, site.page(attachment('Her file')));
    await ana.call({ kind: 'download', downloadId: 'd1' });
    await go(bo, site.page('<form method="post"><button>Send</button></form>'));
    await click(bo, 'button');

    await suspend(lease);
    assert.equal((await ana.fails({ kind: 'resume' })).httpStatus, 403);
    await resume(lease);
    assert.deepEqual(await Promise.all([lease, ana, bo].map(idsOf)), ['t1* t2 t3', 't2*', 't3*']);
    assert.match(await treeOf(ana), /Hers/);
    assert.equal(String(await ana.call({ kind: 'download', downloadId: 'd1' })), 'Her file');
    assert.match(eventOf(await bo.call({ kind: 'read' }), 'navigationFailed').message, /answer to a form/);
  });

  test('a resume is admitted as an open is, and one that is refused loses nothing', async () => {
    const agent = stack.agent();
    await stack.setTeam(agent.teamId, { maxConcurrent: 1 });
    await using lease = await agent.open(site.page('Kept'));
    await suspend(lease);
    const other = await agent.open();
    assert.equal((await lease.fails({ kind: 'resume' }))._tag, 'CloudBrowserCapacityExceeded');
    assertHas(await statusOf(lease), { state: 'suspended' });
    await other.close();
    await Promise.all([resume(lease), resume(lease)]);
    assert.equal(await idsOf(lease), 't1*');
    assert.match(await treeOf(lease), /Kept/);
  });

  test('a dialog or a spinning page does not keep a lease from being suspended', async () => {
    await using lease = await stack.agent().open(site.page(SIGN_IN), { dialogs: 'ask' });
    await tabs(lease, 'open', { url: site.page(`<button onclick="confirm('Sure?')">Ask</button>`) });
    await click(lease, 'button');
    await tabs(lease, 'open', {
      url: site.page('<button onclick="setTimeout(() => { for (;;); }, 1500)">Spin</button>'),
    });
    await click(lease, 'button');
    await until(async () => (await lease.send({ kind: 'read', timeoutMs: 1_000 })).status === 504);
    assert.equal(await lostBy(lease), '');
    await go(lease, site.page(ACCOUNT));
    assert.match(await treeOf(lease), /user=ines with token of 127/);
  });
});

for (const fields of [{}, { profile: 'work' }]) {
  test(`a lease whose storage cannot be read just now stays open: ${JSON.stringify(fields)}`, async () => {
    await using stack = await startStack({ provider: 'bare' });
    await using lease = await stack.agent({ profiles: ['work'] }).open(stack.site.page(SIGN_IN), fields);
    await go(lease, stack.site.crossSite(stack.site.page('Elsewhere')));
    // A second debugger stops every new page, and so the one that would read the storage of a site that no tab shows.
    const cdp = await connectCdp(stack.chromium.endpoint);
    cdp.events.on('Target.attachedToTarget', ({ sessionId, waitingForDebugger }) => {
      if (!waitingForDebugger) return;
      for (const method of ['Debugger.enable', 'Debugger.pause']) cdp.send(method, {}, sessionId).catch(() => {});
    });
    await cdp.send('Target.setAutoAttach', { autoAttach: true, waitForDebuggerOnStart: true, flatten: true });
    const failure = await lease.fails({ kind: 'suspend' }).finally(cdp.close);
    assert.ok(failure.message.includes(`The storage of ${stack.site.origin} could not be read`), failure.message);
    assertHas(await statusOf(lease), { state: 'ready' });
    await suspend(lease);
    await resume(lease);
    await go(lease, stack.site.page(ACCOUNT));
    assert.match(await treeOf(lease), /user=ines with token of 127/);
  });
}
