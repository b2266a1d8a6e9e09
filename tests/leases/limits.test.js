import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { resultOf, startStack, until } from '../support/index.js';
import { assertHas, BUTTON, closedBooks, DESK, hubSteps, noBrowserLeft, statusOf, treeOf } from './books.js';

const stack = await startStack({ hub: true });
const { site } = stack;
after(() => stack.stop());

const BILLED = [['hold', 'start', 'settle']];
const IDLE_MS = 3000;

test('an idle lease ends with no caller present, also if the Worker was killed meanwhile', async () => {
  await stack.restartWorker({ OYSTER_IDLE_TIMEOUT_MS: IDLE_MS });
  for (const meanwhile of [() => {}, stack.killWorker]) {
    const agent = stack.agent();
    const lease = await agent.open();
    await meanwhile();
    assert.deepEqual(await hubSteps(stack, agent.teamId), BILLED);
    await noBrowserLeft(stack);
    assertHas(await statusOf(lease), { state: 'ended', endReason: 'idle' });
    assert.match((await lease.fails({ kind: 'snapshot' })).message, /unused/);
  }
});

test('a lease is not idle while a call runs, or while it waits for a person', async () => {
  const agent = stack.agent();
  const handed = await agent.open();
  await agent.request('POST', `/v1/leases/${handed.leaseId}/handoff`, {}).then(resultOf);
  const busy = await agent.open();
  assertHas(await busy.fails({ kind: 'wait', text: 'Never shown', timeoutMs: IDLE_MS * 1.5 }), {
    _tag: 'CloudBrowserTimeout',
  });
  for (const lease of [busy, handed]) {
    assertHas(await statusOf(lease), { state: 'ready' });
    await lease.close();
  }
});

test('a lease ends at its lifetime, busy or not, and is billed exactly its hold', async () => {
  const maxMs = 4000;
  await stack.restartWorker({ OYSTER_MAX_LIFETIME_MS: maxMs });
  const agent = stack.agent();
  const [alone, busy] = await Promise.all([agent.open(), agent.open()]);
  assertHas(await busy.fails({ kind: 'wait', text: 'Never shown', timeoutMs: 120_000 }), {
    _tag: 'CloudBrowserLeaseNotFound',
  });
  await hubSteps(stack, agent.teamId, 2);
  assertHas(await closedBooks(stack, agent.teamId), Array(2).fill({ state: 'settled', maxMs, usedMs: maxMs }));
  for (const lease of [alone, busy]) assertHas(await statusOf(lease), { endReason: 'lifetime' });
  await noBrowserLeft(stack);
});

test('a Quick Read ends at its deadline', async () => {
  await stack.restartWorker({ OYSTER_QUICK_READ_TIMEOUT_MS: 2000 });
  const agent = stack.agent();
  assertHas(await agent.fails({ kind: 'links', url: site.page(() => {}) }), {
    _tag: 'CloudBrowserTimeout',
    op: 'links',
    timeoutMs: 2000,
  });
  assertHas(await closedBooks(stack, agent.teamId), [{ state: 'released' }]);
  await noBrowserLeft(stack);
});

test('OYSTER_PAUSED refuses new executions, but never a close or a settlement', async () => {
  await stack.restartWorker();
  const agent = stack.agent();
  const url = site.page(DESK);
  const lease = await agent.open(url);
  await stack.restartWorker({ OYSTER_PAUSED: 'true' });
  for (const kind of ['open', 'links']) {
    assertHas(await agent.fails({ kind, url }), { _tag: 'CloudBrowserUnavailable', reason: 'paused', httpStatus: 503 });
  }
  assert.match(await treeOf(lease), /Pressed 0/);
  await lease.close();
  assert.deepEqual(await hubSteps(stack, agent.teamId), BILLED);
});

test("a call that is aborted frees the tab's queue, and one aborted while queued never runs", async () => {
  await stack.restartWorker();
  await using lease = await stack.agent().open(site.page(DESK));
  const [running, queued] = [new AbortController(), new AbortController()];
  const calls = [lease.send({ kind: 'wait', text: 'Never shown', timeoutMs: 300_000 }, running)];
  await until(async () => !(await statusOf(lease)).idleAt);
  calls.push(lease.send({ kind: 'click', ...BUTTON }, queued));
  const aborted = Promise.all(calls.map((call) => assert.rejects(call)));
  for (const caller of [queued, running]) {
    // A call that times out behind them shows that all before it has reached the lease.
    assertHas(await lease.fails({ kind: 'snapshot', timeoutMs: 500 }), { _tag: 'CloudBrowserTimeout' });
    caller.abort();
  }
  await aborted;
  assert.match(await treeOf(lease), /Pressed 0/);
});

test("a team that calls too fast is told to wait, and another team's calls go through", async () => {
  await stack.restartWorker({ OYSTER_CALLS_PER_SECOND: 2 });
  const [hasty, calm] = [stack.agent(), stack.agent()];
  const replies = await Promise.all(Array.from({ length: 200 }, () => hasty.send({ kind: 'status' })));
  const refused = replies.filter(({ status }) => status !== 200);
  assert.ok(refused.length > 0 && refused.length < replies.length);
  for (const { status, json } of refused) assert.deepEqual([status, json.error.retryable], [429, true]);
  await calm.call({ kind: 'status' });
  await until(() => hasty.call({ kind: 'status' }));
});
