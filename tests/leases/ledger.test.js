import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startStack } from '../support/index.js';
import { allExecutions, assertHas, browsersOut, closedBooks, DESK, noBrowserLeft, statesOf, treeOf } from './books.js';

const HOLD_MS = 600_000;
const stack = await startStack({ env: { OYSTER_MAX_LIFETIME_MS: HOLD_MS } });
after(() => stack.stop());

/** Opens many at once: the leases that were given, and the failures. */
async function rush(agent, count) {
  const replies = await Promise.all(Array.from({ length: count }, () => agent.send({ kind: 'open' })));
  const { given = [], refused = [] } = Object.groupBy(replies, ({ json }) => (json.error ? 'refused' : 'given'));
  return [
    given.map(({ json }) => agent.lease(json.leaseId)),
    refused.map(({ status, json }) => ({ ...json.error, httpStatus: status })),
  ];
}

test('50 opens at once under a cap of 3 give exactly 3 leases', async () => {
  const agent = stack.agent();
  const { teamId } = agent;
  await stack.setTeam(teamId, { maxConcurrent: 3 });
  const [leases, failures] = await rush(agent, 50);
  assert.deepEqual([leases.length, (await stack.leases(teamId)).length, await browsersOut(stack)], [3, 3, 3]);
  for (const failure of failures)
    assertHas(failure, { _tag: 'CloudBrowserCapacityExceeded', teamId, limit: 3, httpStatus: 429 });

  await leases.pop().close();
  leases.push(await agent.open());
  await Promise.all(leases.map((lease) => lease.close()));
  assert.deepEqual(await statesOf(stack, teamId), Array(4).fill('settled'));
  await noBrowserLeft(stack);
});

test('holds never exceed the credit, and what was not used comes back', async () => {
  const agent = stack.agent();
  const { teamId } = agent;
  const creditMs = HOLD_MS * 2.5;
  await stack.setTeam(teamId, { creditMs });
  const [leases, failures] = await rush(agent, 8);
  assert.equal(leases.length, 2);
  for (const failure of failures) assertHas(failure, { _tag: 'CloudBrowserCreditDenied', teamId, httpStatus: 402 });
  assertHas(await stack.usage(teamId), { creditMs, heldMs: HOLD_MS * 2, settledMs: 0 });

  await Promise.all(leases.map((lease) => lease.close()));
  await (await agent.open()).close();
  assert.deepEqual((await statesOf(stack, teamId)).filter((state) => state === 'settled').length, 3);
  assertHas(await stack.usage(teamId), { creditMs, heldMs: 0 });
});

test('lowering the cap or the credit affects only what is admitted next', async () => {
  const agent = stack.agent();
  const url = stack.site.page(DESK);
  await using first = await agent.open(url);
  await using second = await agent.open(url);
  await stack.setTeam(agent.teamId, { maxConcurrent: 1 });
  assertHas(await agent.fails({ kind: 'open' }), { _tag: 'CloudBrowserCapacityExceeded', limit: 1 });
  await stack.setTeam(agent.teamId, { maxConcurrent: 5, creditMs: 0 });
  for (const kind of ['open', 'links'])
    assertHas(await agent.fails({ kind, url }), { _tag: 'CloudBrowserCreditDenied' });
  for (const lease of [first, second]) assert.match(await treeOf(lease), /Pressed 0/);
  await stack.setTeam(agent.teamId, { creditMs: null });
  await agent.call({ kind: 'links', url });
});

test("Quick Reads take no lease's slot, and wait their turn beyond the cap", async () => {
  const agent = stack.agent();
  await stack.setTeam(agent.teamId, { maxConcurrent: 1 });
  const lease = await agent.open();
  let serving = 0;
  let most = 0;
  const url = stack.site.page((_, response) => {
    most = Math.max(most, ++serving);
    setTimeout(() => response.end(String(--serving)), 300);
  });
  await Promise.all([1, 2, 3].map(() => agent.call({ kind: 'links', url })));
  assert.equal(most, 1);
  await lease.close();
  assert.deepEqual(await statesOf(stack, agent.teamId), Array(4).fill('settled'));
});

test('a Quick Read that fails with no reported time is not billed', async () => {
  const agent = stack.agent();
  const url = stack.site.page((request) => request.socket.destroy());
  assertHas(await agent.fails({ kind: 'links', url }), { _tag: 'CloudBrowserUpstreamError' });
  assert.deepEqual(await statesOf(stack, agent.teamId), ['released']);
});

test('with no model, extract is not offered and costs nothing', async () => {
  const agent = stack.agent();
  assert.deepEqual((await agent.request('GET', '/v1/features')).json, { quickReads: true, extract: false });
  const failure = await agent.fails({ kind: 'extract', input: { url: stack.site.page('Text'), prompt: 'All' } });
  assertHas(failure, { _tag: 'CloudBrowserUnavailable', reason: 'unconfigured', httpStatus: 503 });
  assert.deepEqual(await closedBooks(stack, agent.teamId), []);
});

test('usage comes in pages, by agent and by period, and outlasts a restart', async () => {
  const early = stack.agent({ agentId: 'early' });
  const { teamId } = early;
  const late = stack.agent({ teamId, agentId: 'late' });
  for (const agent of [early, early, early]) await (await agent.open()).close();
  const noon = Date.now();
  for (const agent of [late, late]) await (await agent.open()).close();
  const all = await closedBooks(stack, teamId);
  assert.equal(all.length, 5);

  await stack.killWorker();
  assert.deepEqual(await allExecutions(stack, teamId), all);
  const paged = [];
  for (let page = {}; paged.length === 0 || page.cursor; paged.push(page.executions)) {
    page = await stack.usage(teamId, `?limit=2${page.cursor ? `&cursor=${page.cursor}` : ''}`);
  }
  assert.deepEqual(paged, [all.slice(0, 2), all.slice(2, 4), all.slice(4)]);

  for (const [query, agentId] of [
    ['?agentId=late', 'late'],
    [`?since=${noon}`, 'late'],
    [`?until=${noon}`, 'early'],
  ]) {
    assert.deepEqual(
      (await stack.usage(teamId, query)).executions,
      all.filter((execution) => execution.agentId === agentId),
    );
  }
});
