import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { PROVIDERS, REPORTED_MS, startSite, startStack, until } from '../support/index.js';
import {
  assertHas,
  browsersOut,
  BUTTON,
  closedBooks,
  DESK,
  FIELD,
  noBrowserLeft,
  statesOf,
  statusOf,
  treeOf,
} from './books.js';

const ARTICLE = `<!doctype html><title>Tides</title><h1>Tides</h1><p id="late"></p>
<a href="/tables">Tables</a> <a href="/tables">Again</a> <a href="https://example.com/moon">Moon</a>
<ul><li><b>Spring</b> tide</li><li>Neap tide</li></ul><script>late.textContent = 'Written by a script'</script>`;

for (const provider of PROVIDERS) {
  describe(provider, () => {
    let stack, site;
    before(async () => ({ site } = stack = await startStack({ provider, model: true })));
    after(() => stack.stop());

    test('a lease is opened, driven and closed, for one settled bill', async () => {
      const agent = stack.agent();
      const url = site.page(DESK);
      const asked = Date.now();
      const lease = await agent.open(url);
      const opened = Date.now();
      const { leaseId } = lease;
      assert.deepEqual(lease.opened, { leaseId, url });
      assert.equal(await browsersOut(stack), 1);
      assertHas(await stack.leases(agent.teamId), [{ leaseId, agentId: 'agent', sessionId: 'session' }]);
      assertHas(await stack.usage(agent.teamId), {
        creditMs: null,
        heldMs: 1_800_000,
        settledMs: 0,
        executions: [{ state: 'started' }],
      });

      for (const step of [
        { kind: 'click', ...BUTTON },
        { kind: 'click', ...FIELD },
        { kind: 'type', text: 'héllo 🦪' },
        { kind: 'press', key: 'Enter' },
        { kind: 'scroll', deltaX: 0, deltaY: 400 },
      ]) {
        assert.deepEqual(await lease.call(step), { leaseId });
      }
      await until(async () => (await treeOf(lease)).includes('Scrolled 400'));
      const { tree, ...rest } = await lease.call({ kind: 'snapshot' });
      assert.deepEqual(rest, { leaseId, truncated: false });
      assert.match(tree, /Pressed 1[^]*Sent héllo 🦪/);

      for (const [kind, type, magic] of [
        ['screenshot', 'image/png', '\x89PNG'],
        ['pdf', 'application/pdf', '%PDF'],
      ]) {
        const { headers, bytes } = await lease.send({ kind });
        assert.deepEqual([headers.get('content-type'), bytes.toString('latin1', 0, 4)], [type, magic]);
      }

      const missing = `${site.origin}/missing`;
      assert.deepEqual(await lease.call({ kind: 'navigate', url }), { leaseId, url, status: 200, title: 'Desk' });
      assertHas(await lease.call({ kind: 'navigate', url: missing }), { url: missing, status: 404 });

      const closing = Date.now();
      const { provider: state, ...closed } = await lease.close();
      const ended = Date.now();
      assert.deepEqual(closed, { leaseId, closed: true });
      assert.match(state, /^clos(ed|ing)$/);
      assertHas(await lease.close(), closed);
      assertHas(await lease.fails({ kind: 'snapshot' }), {
        _tag: 'CloudBrowserLeaseNotFound',
        leaseId,
        recovery: 'reopen',
      });

      const [bill, ...others] = await closedBooks(stack, agent.teamId);
      assert.deepEqual([bill.state, others], ['settled', []]);
      assert.ok(
        bill.usedMs >= closing - opened - 5 && bill.usedMs <= ended - asked + 5,
        'the bill is the time that it was open',
      );
      await noBrowserLeft(stack);
    });

    test('leases share no cookies or storage', async () => {
      const url = site.page(`<body><script>
        document.body.append('Found: ' + document.cookie + (localStorage.seen ?? '') + '.');
        document.cookie = 'seen=1'; localStorage.seen = 'yes';
      </script>`);
      const agent = stack.agent();
      await using first = await agent.open(url);
      await first.call({ kind: 'navigate', url });
      assert.match(await treeOf(first), /Found: seen=1yes\./);
      await using second = await agent.open();
      assert.equal(second.opened.url, null);
      await second.call({ kind: 'navigate', url });
      assert.match(await treeOf(second), /Found: \./);
    });

    test('a page that opens dialogs, never stops loading or crashes cannot hang a call', async () => {
      await using lease = await stack
        .agent()
        .open(site.page(`<script>alert(1); document.write('Answer ' + confirm(2))</script>`));
      assert.match(await treeOf(lease), /Answer false/);

      await lease.call({ kind: 'navigate', url: site.page(`<p>Still going</p><img src="${site.page(() => {})}">`) });
      assert.match(await treeOf(lease), /Still going/);
      const silent = await lease.fails({ kind: 'navigate', url: site.page(() => {}), timeoutMs: 500 });
      assertHas(silent, { _tag: 'CloudBrowserTimeout', op: 'navigate', timeoutMs: 500, httpStatus: 504 });

      const hog = 'for (const all = []; ; ) all.push(new Array(1e7).fill(0.5))';
      await lease.call({
        kind: 'navigate',
        url: site.page(`<button style="width: 50vw; height: 50vh" onclick="${hog}">Go</button>`),
      });
      await lease.send({ kind: 'click', ...FIELD });
      await until(
        async () => (await lease.send({ kind: 'snapshot' })).json.error?._tag === 'CloudBrowserUpstreamError',
      );
      await lease.call({ kind: 'navigate', url: site.page(DESK) });
      assert.match(await treeOf(lease), /Pressed 0/);
    });

    test('an open whose page cannot be reached leaves no lease', async () => {
      const agent = stack.agent();
      const url = site.page((request) => request.socket.destroy());
      assertHas(await agent.fails({ kind: 'open', url }), { _tag: 'CloudBrowserUpstreamError' });
      assert.deepEqual(await statesOf(stack, agent.teamId), ['settled']);
      await noBrowserLeft(stack);
    });

    // Miniflare's browsers end with its workerd, which the real binding's do not.
    if (provider !== 'binding') {
      test('after the Worker restarts or is killed, a lease goes on with the same page', async () => {
        const agent = stack.agent();
        const lease = await agent.open(site.page(DESK));
        const [, ref] = /button "Press".*?\[(\w+)\]/.exec(await treeOf(lease));
        await lease.call({ kind: 'click', ref });
        await stack.restartWorker();
        await lease.call({ kind: 'click', ...BUTTON });
        await stack.killWorker();
        assert.match(await treeOf(lease), /Pressed 2/);
        assertHas(await lease.fails({ kind: 'click', ref }), { reason: 'stale_ref' });
        await lease.close();
        assert.deepEqual(await statesOf(stack, agent.teamId), ['settled']);
        await noBrowserLeft(stack);
      });
    }

    test('Quick Reads see the page after its scripts, and each is billed', async () => {
      const agent = stack.agent();
      const url = site.page(ARTICLE);

      const { text, ...whole } = await agent.call({ kind: 'markdown', input: { url } });
      assert.deepEqual(whole, { url, truncated: false });
      assert.match(text, /# Tides[^]*Written by a script/);
      const cut = await agent.call({ kind: 'markdown', input: { url, maxChars: 9 } });
      assert.deepEqual(cut, { url, text: text.slice(0, 9), truncated: true });

      const links = [`${site.origin}/tables`, 'https://example.com/moon'];
      assert.deepEqual(await agent.call({ kind: 'links', url }), { url, links, truncated: false });

      const elements = [
        { text: 'Spring tide', html: '<b>Spring</b> tide' },
        { text: 'Neap tide', html: 'Neap tide' },
      ];
      assert.deepEqual(await agent.call({ kind: 'scrape', input: { url, selectors: ['li', 'video'] } }), {
        url,
        result: [
          { selector: 'li', elements },
          { selector: 'video', elements: [] },
        ],
        truncated: false,
      });

      const extracted = await agent.call({ kind: 'extract', input: { url, prompt: 'Name the tides' } });
      assert.deepEqual(Object.keys(extracted), ['url', 'result']);
      // Miniflare has no model behind its Quick Action. The stand-ins answer with what they were told.
      if (provider !== 'binding') assert.match(extracted.result.prompt, /(?=[^]*Name the tides)(?=[^]*Neap tide)/);

      const bills = await closedBooks(stack, agent.teamId);
      assert.deepEqual(
        bills.map(({ state }) => state),
        Array(5).fill('settled'),
      );
      assert.ok(bills.every(({ usedMs }) => (provider === 'browser-run' ? usedMs === REPORTED_MS : usedMs > 0)));
      await noBrowserLeft(stack);
    });

    test('a Quick Read that is redirected to a forbidden address gives nothing of it', async (t) => {
      const canary = await startSite();
      t.after(canary.stop);
      const location = canary.page('<h1>Private notes</h1>');
      const url = site.page((_, response) => response.writeHead(302, { location }).end());
      const agent = stack.agent();
      assertHas(await agent.fails({ kind: 'markdown', input: { url } }), {
        _tag: 'CloudBrowserUrlDenied',
        reason: 'not_public',
      });
      await closedBooks(stack, agent.teamId);
    });

    test('when Chromium dies, its lease ends with a clear failure and one bill', async () => {
      const agent = stack.agent();
      const lease = await agent.open(site.page(DESK));
      const waiting = lease.fails({ kind: 'navigate', url: site.route('/never', () => {}) });
      await until(() => site.hits('/never').length > 0);
      await stack.killChromium();
      assert.match((await waiting)._tag, /UpstreamError|LeaseNotFound/);
      // With no box to answer for it, a dead Chromium cannot be told from a broken network until its keep-alive is up.
      if (provider === 'bare') {
        assertHas(await lease.close(), { closed: true });
      } else {
        await until(async () => (await statusOf(lease)).endReason === 'browser_lost');
        assertHas(await lease.fails({ kind: 'snapshot' }), { _tag: 'CloudBrowserLeaseNotFound', recovery: 'reopen' });
        await using next = await stack.agent().open(site.page(DESK));
        assert.match(await treeOf(next), /Pressed 0/);
      }
      assert.deepEqual(await statesOf(stack, agent.teamId), ['settled']);
    });

    test('the logs hold no URL, page text or token', () => {
      assert.doesNotMatch(stack.logs.join('\n'), /page-\d|Pressed|Tides|héllo|Bearer|eyJ/);
      assert.ok(stack.logs.length > 0);
    });
  });
}
