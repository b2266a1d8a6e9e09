// Every route from a page, through the whole product, on every provider. docs/egress.md tabulates the outcome.
import assert from 'node:assert/strict';
import { after, afterEach, before, beforeEach, describe, test } from 'node:test';
import { PROVIDERS, startStack } from '../support/index.js';
import { CLICKS, NAMES, PAGE_HOSTS, PROXIED, ROUTES, routesPage, startCanaries } from './routes.js';

/** What request interception cannot see. */
const PAST_INTERCEPTION = NAMES.filter(
  (name) => name.includes('WebSocket') || name === 'speculation rules' || (ROUTES[name].wire && name !== 'TLS'),
);

/** A `srcdoc` frame in a process of its own starts before it can be intercepted, so it may or may not get through. */
const UNGUARDED = { bare: ['a sandboxed frame'], binding: [], 'browser-run': [] };

/** A document makes its loaders for these once, so interception that starts later misses them. */
const UNGUARDED_AFTER_RECONNECT = ['prefetch', 'fetchLater'];

/** The routes that lead to a permitted server, if not all. Chromium preconnects only in its default context. */
const TAKEN = { onbox: PROXIED, bare: NAMES.filter((name) => name !== 'preconnect') };

for (const provider of PROVIDERS) {
  describe(provider, () => {
    const isBoxed = provider === 'onbox';
    let stack, closed, listed, open;
    before(async () => {
      [listed, open] = await Promise.all([startCanaries(), startCanaries()]);
      stack = await startStack({ provider, allow: [...listed.hosts, ...open.hosts] });
    });
    beforeEach(async () => {
      // New ones, so that what an earlier test's page sends as it closes is not laid to this one.
      closed = await startCanaries();
      [listed, open].forEach((canaries) => canaries.reset());
    });
    afterEach(() => closed.stop());
    after(() => Promise.all([listed, open, stack].map((part) => part.stop())));

    async function prepare(canaries, settings) {
      const agent = stack.agent();
      if (settings) await stack.setTeam(agent.teamId, settings);
      const routes = routesPage(stack.site, canaries);
      const lease = await agent.open(routes.url, { popups: 'report' });
      async function click() {
        for (let count = 0; count < CLICKS; count++) await lease.call({ kind: 'click', selector: '#next' });
        const { tabs } = await lease.call({ kind: 'tabs', action: 'list' });
        await lease.call({ kind: 'tabs', action: 'select', tabId: tabs[0].tabId });
      }
      return { ...routes, ...lease, click };
    }

    /** The control runs last, so the guarded pages have had longer than it needed. */
    async function assertOutcome(guarded, { control = TAKEN[provider] ?? NAMES, unguarded = [] } = {}) {
      await open.untilReached(control);
      for (const canaries of guarded) {
        if (isBoxed) assert.deepEqual(canaries.touched(), []);
        else {
          await canaries.untilReached(PAST_INTERCEPTION.filter((name) => ROUTES[name].wire !== 'connection'));
          // Chromium connects ahead of a request that it may never send, so here only requests count.
          const requested = canaries.reached().filter((name) => name !== 'TLS');
          assert.deepEqual(
            requested.filter((name) => ![...PAST_INTERCEPTION, ...UNGUARDED[provider], ...unguarded].includes(name)),
            [],
          );
        }
      }
    }

    const title = isBoxed ? 'no route' : 'only what interception cannot see';
    test(`${title} reaches a private address, or a host that is off the list`, async () => {
      await using pages = new AsyncDisposableStack();
      for (const [canaries, settings] of [[closed], [listed, { allowHosts: PAGE_HOSTS }], [open]]) {
        const page = pages.use(await prepare(canaries, settings));
        page.go();
        await page.tried;
        await page.click();
      }
      await assertOutcome([closed, listed]);
    });

    test(
      `the same holds after the Worker has restarted and reconnected`,
      { skip: provider === 'binding' },
      async () => {
        await using guarded = await prepare(closed);
        await using control = await prepare(open);
        await stack.killWorker();
        for (const page of [guarded, control]) {
          await page.call({ kind: 'snapshot' });
          page.go();
          await page.tried;
          await page.click();
        }
        await assertOutcome([closed], { unguarded: UNGUARDED_AFTER_RECONNECT });
      },
    );

    if (isBoxed) {
      test('no route gets through while the Worker is down', async () => {
        await using held = new AsyncDisposableStack();
        const pages = [await prepare(closed), await prepare(listed, { allowHosts: PAGE_HOSTS }), await prepare(open)];
        for (const page of pages) await held.use(page).click();
        await stack.killWorker();
        // Frozen, the new Worker cannot wake a lease and reconnect.
        const { pid } = stack.workerd();
        process.kill(pid, 'SIGSTOP');
        held.defer(() => process.kill(pid, 'SIGCONT'));
        for (const page of pages) await (page.go(), page.tried);
        // With no debugger, a tab behind its popups is hidden, and loads no video.
        await assertOutcome([closed, listed], { control: PROXIED.filter((name) => name !== 'video') });
      });
    }

    if (provider === 'browser-run') {
      test('interception stops nothing while the Worker is down', async () => {
        await using page = await prepare(closed);
        await stack.killWorker();
        page.go();
        await closed.untilReached(['image', 'fetch', 'frame']);
      });
    }
  });
}
