import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isRunning, launchLight, startStack, until, wrappedIn } from '../support/index.js';
import { assertHas, BUTTON, closedBooks, DESK, noBrowserLeft, statesOf, statusOf, treeOf } from './books.js';

test('after a panic or a trap, the next request works and open leases go on', async () => {
  await using stack = await startStack({ worker: wrappedIn(new URL('sabotaged-worker.js', import.meta.url)) });
  const agent = stack.agent();
  const lease = await agent.open(stack.site.page(DESK));

  // Rust panics when it cannot have random bytes. An exception from the clock passes straight through the WASM.
  for (const [presses, builtin] of ['crypto.getRandomValues', 'Date.now'].entries()) {
    const reply = await agent.send({ kind: 'open' }, { headers: { break: builtin } }).catch(() => ({ status: 500 }));
    assert.equal(reply.status, 500);
    await until(() => stack.request(undefined, 'GET', '/healthz'));
    await lease.call({ kind: 'click', ...BUTTON });
    assert.match(await treeOf(lease), new RegExp(`Pressed ${presses + 1}`));
    await (await agent.open()).close();
  }
  assert.match(stack.logs.join('\n'), /Rust panic/);
  await lease.close();
  assert.deepEqual(await statesOf(stack, agent.teamId), Array(3).fill('settled'));
  await noBrowserLeft(stack);
});

test('when the box is killed, Chromium goes with it, its leases end, and new ones work', async () => {
  await using stack = await startStack();
  const agent = stack.agent();
  const url = stack.site.page(DESK);
  const lease = await agent.open(url);
  const [chromium] = stack.chromiumPids();
  await stack.killBox();
  const back = Date.now();
  await until(() => !isRunning(chromium));

  const [bill] = await closedBooks(stack, agent.teamId);
  assertHas(bill, { state: 'settled', endReason: 'browser_lost' });
  assert.ok(bill.startedAt + bill.usedMs <= back, 'the bill stops when the browser was lost');
  assertHas(await lease.fails({ kind: 'snapshot' }), { _tag: 'CloudBrowserLeaseNotFound', recovery: 'reopen' });
  assert.match(await treeOf(await agent.open(url)), /Pressed 0/);
});

test('a cut socket answers the waiting call at once, and the lease reconnects to its page', async () => {
  await using stack = await startStack({ provider: 'browser-run' });
  const { browserRun, site } = stack;
  const agent = stack.agent();
  const lease = await agent.open(site.page(DESK));
  await lease.call({ kind: 'click', ...BUTTON });
  const waiting = lease.fails({ kind: 'wait', text: 'Never shown', timeoutMs: 300_000 });
  await until(async () => !(await statusOf(lease)).idleAt);

  const outage = browserRun.fail(/GET .*devtools\/browser\//, { status: 503, times: Infinity });
  browserRun.cutSockets();
  assertHas(await waiting, { _tag: 'CloudBrowserUpstreamError' });
  await until(() => outage.struck > 1);
  assertHas(await statusOf(lease), { state: 'reconnecting' });
  outage.end();
  assert.match(await treeOf(lease), /Pressed 1/);
  await lease.close();
  assert.deepEqual([await statesOf(stack, agent.teamId), browserRun.sessions.size], [['settled'], 1]);
  assert.equal(site.requests.filter(({ path }) => path.startsWith('/page')).length, 1);
});

test("no frame from a browser can take the Worker down, or another team's lease", async () => {
  await using stack = await startStack({ provider: 'browser-run', browserRun: { launch: launchLight } });
  const [victim, bystander] = [await stack.agent().open(), await stack.agent().open()];
  const [hostile, calm] = stack.browserRun.sessions.values();
  const [untouched] = calm.sockets;
  const event = (method, params) => JSON.stringify({ method, params, sessionId: 'session' });
  for (const frame of [
    'not JSON',
    '',
    'null',
    Buffer.from([0xff, 0, 1]),
    '['.repeat(100_000),
    '{"id": 1e400}',
    '{"id": -1, "result": 7}',
    event('Page.frameNavigated', { frame: 7 }),
    event('Page.frameAttached', { frameId: 'page', parentFrameId: 'page' }),
    event('Runtime.consoleAPICalled', { type: 'log', args: [{ value: '🦪'.repeat(100_000) }] }),
    event('Runtime.consoleAPICalled', { args: 'x'.repeat(20 << 20) }),
  ]) {
    (await until(() => [...hostile.sockets][0])).send(frame);
    await until(() => victim.call({ kind: 'screenshot' }));
  }
  await bystander.call({ kind: 'screenshot' });
  assert.deepEqual([...calm.sockets], [untouched]);
});
