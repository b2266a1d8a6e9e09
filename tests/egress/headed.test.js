// The box with real windows, on a virtual display.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { after, before, describe, test } from 'node:test';
import { startStack } from '../support/index.js';
import { CLICKS, PROXIED, routesPage, startCanaries } from './routes.js';

describe('real windows', { skip: process.platform !== 'linux' }, () => {
  let display, stack, closed, open;
  before(async () => {
    display = spawn('Xvfb', ['-displayfd', '1', '-nolisten', 'tcp', '-screen', '0', '1920x1080x24']);
    const [[number]] = await Promise.all([once(display.stdout, 'data'), once(display, 'spawn')]);
    process.env.DISPLAY = `:${Number(number)}`;
    delete process.env.WAYLAND_DISPLAY;
    [closed, open] = await Promise.all([startCanaries(), startCanaries()]);
    stack = await startStack({ env: { OYSTER_BOX_HEADED: ' True' }, allow: open.hosts });
  });
  after(async () => {
    await Promise.all([stack, closed, open].map((part) => part?.stop()));
    display.kill();
  });

  const textOf = async (lease) => (await lease.call({ kind: 'read' })).text;

  test('sites see an ordinary Chromium, and a lease works while its window is covered', async () => {
    const page = stack.site.page(`<input oninput="echo.textContent = 'typed ' + value"><p id="echo">`);
    await using covered = await stack.agent().open(page);
    await using _ = await stack.agent().open(page);
    assert.match(stack.site.hits(new URL(page).pathname)[0].headers['user-agent'], / Chrome\//);
    await covered.call({ kind: 'click', selector: 'input' });
    await covered.call({ kind: 'type', text: 'pearl' });
    assert.match(await textOf(covered), /typed pearl/);
    assert.equal((await covered.call({ kind: 'screenshot' })).toString('latin1', 1, 4), 'PNG');
    assert.equal((await covered.call({ kind: 'pdf' })).toString('latin1', 0, 4), '%PDF');
  });

  for (const [dialog, control] of Object.entries({
    print: '<button id="ask" onclick="print()">Print</button>',
    file: '<input id="ask" type="file">',
    'open-in-app': '<a id="ask" href="tel:123">Call</a>',
  })) {
    test(`a page that asks for the ${dialog} dialog goes on taking input`, async () => {
      const page = stack.site.page(`${control}<button id="next" onclick="this.after('Went on')">Next</button>`);
      await using lease = await stack.agent().open(page);
      await lease.call({ kind: 'click', selector: '#ask', observe: true });
      await lease.call({ kind: 'screenshot' });
      await lease.call({ kind: 'click', selector: '#next' });
      assert.match(await textOf(lease), /Went on/);
      assert.equal((await lease.call({ kind: 'tabs', action: 'list' })).tabs.length, 1);
    });
  }

  test('no route reaches a private address', async () => {
    await using leases = new AsyncDisposableStack();
    for (const canaries of [closed, open]) {
      const routes = routesPage(stack.site, canaries);
      const lease = leases.use(await stack.agent().open(routes.url, { popups: 'report' }));
      routes.go();
      await routes.tried;
      for (let count = 0; count < CLICKS; count++) await lease.call({ kind: 'click', selector: '#next' });
    }
    await open.untilReached(PROXIED);
    assert.deepEqual(closed.touched(), []);
  });
});
