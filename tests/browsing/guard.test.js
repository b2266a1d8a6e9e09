import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import { startSite, startStack, until } from '../support/index.js';
import { click, eventOf, redirectTo, tabsOf, treeOf } from './pages.js';
import { reaching, ROUTES } from './reaching.js';

for (const provider of ['onbox', 'bare', 'binding', 'browser-run']) {
  describe(provider, () => {
    let stack, site, canary;
    before(async () => {
      canary = await startSite();
      ({ site } = stack = await startStack({ provider }));
    });
    after(() => Promise.all([stack.stop(), canary.stop()]));

    test('every route reaches a permitted server', async () => {
      const { url } = reaching(site, site.origin);
      await using lease = await stack.agent().open(url);
      await click(lease, 'button');
      await until(() => ROUTES.every((route) => site.hits(`/${route}`).length));
    });

    test('no route reaches a forbidden one, even after a restart, and the log says why', async () => {
      const { url, tried } = reaching(site, canary.origin);
      await using lease = await stack.agent().open(url);
      // The local binding's browsers end with the runtime.
      if (provider !== 'binding') await stack.restartWorker();
      assert.ok(eventOf(await click(lease, 'button'), 'navigationFailed'));
      await until(tried);
      assert.equal((await tabsOf(lease)).length, 1);
      const { entries } = await lease.call({ kind: 'logs', source: 'network' });
      assert.equal(entries.find((entry) => entry.url === `${canary.origin}/image`).failure, 'blocked: not_public');
      assert.deepEqual(canary.requests, []);
    });

    test('a blocked redirect or link is a denial, and the tab keeps its page', async () => {
      await using lease = await stack.agent().open(site.page(`<a href="${canary.origin}/link">Away</a>`));
      for (const operation of [
        { kind: 'navigate', url: site.page(redirectTo(`${canary.origin}/redirect`)) },
        { kind: 'click', selector: 'a' },
      ]) {
        const failure = await lease.fails(operation);
        assert.deepEqual([failure._tag, failure.reason], ['CloudBrowserUrlDenied', 'not_public']);
        assert.match(await treeOf(lease), /Away/);
      }
      assert.deepEqual(canary.requests, []);
    });

    test('a link opened in the background is guarded too', async () => {
      await using lease = await stack.agent().open(site.page(`<a href="${canary.origin}/background">Away</a>`));
      await click(lease, 'a', { modifiers: ['Control'] });
      await until(async () => (await tabsOf(lease)).length === 1);
      const reached = canary.requests.splice(0);
      // A shared Chromium has no way to hold this one request, so there the tab is only closed unread.
      if (provider !== 'bare') assert.deepEqual(reached, []);
    });

    test("a lease sees nothing of another's tabs or requests", async () => {
      const opener = (text) => site.page(`<button onclick="window.open('${site.page(text)}')">Open</button>`);
      await using one = await stack.agent().open(opener('Ours'));
      await using other = await stack.agent().open(opener('Theirs'));
      const [ours, theirs] = await Promise.all([click(one, 'button'), click(other, 'button')]);
      assert.match(ours.changes, /Ours/);
      assert.match(theirs.changes, /Theirs/);
      assert.deepEqual([(await tabsOf(one)).length, (await tabsOf(other)).length], [2, 2]);
      assert.ok(
        !JSON.stringify(await one.call({ kind: 'logs', source: 'network', tabId: 't1' })).includes(
          `${other.opened.url}"`,
        ),
      );
    });
  });
}
