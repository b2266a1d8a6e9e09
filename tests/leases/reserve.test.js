import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { resultOf, startStack, until } from '../support/index.js';
import { assertHas, browsersOut, closedBooks, DESK, hubSteps, noBrowserLeft, statusOf, treeOf } from './books.js';

const stack = await startStack({ hub: true });
after(() => stack.stop());

const reserve = (agent, url, fields) => agent.open(url, { prepare: 'first_use', ...fields });
const resting = async ({ teamId }) => resultOf(await stack.admin.request('GET', `/v1/teams/${teamId}/resting`)).leases;

test('1,000 unused reservations cost no browser, no slot and no hold', async () => {
  const agent = stack.agent();
  await stack.setTeam(agent.teamId, { maxConcurrent: 1, creditMs: 0 });
  const url = stack.site.route('/reserved', DESK);
  for (let made = 0; made < 1_000; made += 20) await Promise.all(Array.from({ length: 20 }, () => reserve(agent, url)));

  const { leases } = await agent.call({ kind: 'status' });
  assert.equal(new Set(leases.filter(({ state }) => state === 'reserved').map(({ leaseId }) => leaseId)).size, 1_000);
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'browser_status' } };
  assert.equal(JSON.parse(resultOf(await agent.request('POST', '/mcp', call)).result.content[0].text).omitted, 900);
  assertHas(await stack.usage(agent.teamId), { heldMs: 0, settledMs: 0 });
  assert.deepEqual([await stack.leases(agent.teamId), stack.hub.steps(agent.teamId)], [[], []]);
  assert.deepEqual([await browsersOut(stack), stack.site.hits('/reserved').length], [0, 0]);
});

test('calls that need no page start no browser', async () => {
  const agent = stack.agent();
  const lease = await reserve(agent);
  assertHas(await statusOf(lease), { state: 'reserved', control: 'agent' });
  assert.deepEqual((await lease.call({ kind: 'tabs', action: 'list' })).tabs, []);
  assert.deepEqual((await lease.call({ kind: 'logs', source: 'network' })).entries, []);
  assert.deepEqual((await lease.call({ kind: 'batch', steps: [{ kind: 'download' }] })).steps, [{ downloads: [] }]);
  await lease.call({ kind: 'wait', handback: true });
  assertHas(await lease.fails({ kind: 'navigate', url: 'file:///' }), { _tag: 'CloudBrowserUrlDenied' });
  assertHas(await lease.fails({ kind: 'wait', text: 'Desk' }), { reason: 'not_started', httpStatus: 409 });
  assertHas(await lease.close(), { closed: true, provider: 'closed' });

  assertHas(await lease.fails({ kind: 'snapshot' }), { _tag: 'CloudBrowserLeaseNotFound' });
  assertHas(await lease.fails({ kind: 'prepare' }), { _tag: 'CloudBrowserLeaseNotFound' });
  assertHas(await statusOf(lease), { state: 'ended', endReason: 'closed' });
  assert.deepEqual([await closedBooks(stack, agent.teamId), await resting(agent)], [[], []]);
});

test('simultaneous first calls share one browser, one visit and one bill, also after a restart', async () => {
  const agent = stack.agent();
  const lease = await reserve(agent, stack.site.route('/first', DESK));
  await stack.restartWorker();
  const trees = await Promise.all(Array.from({ length: 10 }, () => treeOf(lease)));
  for (const tree of trees) assert.match(tree, /button "Press"/);
  assert.deepEqual([await browsersOut(stack), stack.site.hits('/first').length], [1, 1]);
  assert.equal((await agent.call({ kind: 'status' })).leases.length, 1);

  await lease.close();
  assert.deepEqual(await hubSteps(stack, agent.teamId), [['hold', 'start', 'settle']]);
  assertHas(await closedBooks(stack, agent.teamId), [{ leaseId: lease.leaseId, state: 'settled' }]);
  assert.deepEqual(await resting(agent), []);
});

test('first use meets the cap, credit and host lists of that moment, and a refusal keeps the reservation', async () => {
  const agent = stack.agent();
  await using lease = await reserve(agent, stack.site.page(DESK));
  for (const [settings, _tag] of [
    [{ maxConcurrent: 0 }, 'CloudBrowserCapacityExceeded'],
    [{ maxConcurrent: 1, creditMs: 1 }, 'CloudBrowserCreditDenied'],
  ]) {
    await stack.setTeam(agent.teamId, settings);
    assertHas(await lease.fails({ kind: 'snapshot' }), { _tag });
    assertHas(await statusOf(lease), { state: 'reserved' });
  }
  await stack.setTeam(agent.teamId, { creditMs: null, allowHosts: ['example.com'] });
  assertHas(await lease.fails({ kind: 'snapshot' }), { _tag: 'CloudBrowserUrlDenied', reason: 'not_allowed' });
  assert.doesNotMatch(await treeOf(lease), /Press/);
});

test('prepare starts it ahead of need, once', async () => {
  const agent = stack.agent();
  await using lease = await reserve(agent, undefined, { idempotencyKey: 'once' });
  const { startedAt, ...status } = await lease.call({ kind: 'prepare' });
  assertHas(status, { state: 'ready', selectedTabId: 't1' });
  assertHas(await lease.call({ kind: 'prepare' }), { startedAt });
  assert.equal((await reserve(agent, undefined, { idempotencyKey: 'once' })).leaseId, lease.leaseId);
  assert.deepEqual(stack.hub.steps(agent.teamId), [['hold', 'start']]);
});

test('a stranger cannot start it, and a forbidden URL is refused when it is reserved', async () => {
  const agent = stack.agent();
  await using lease = await reserve(agent);
  const stranger = stack.agent({ teamId: agent.teamId, sessionId: 'other' });
  for (const kind of ['prepare', 'snapshot', 'status']) {
    assertHas(await stranger.lease(lease.leaseId).fails({ kind }), { _tag: 'CloudBrowserLeaseNotFound' });
  }
  assert.deepEqual((await stranger.call({ kind: 'status' })).leases, []);
  assertHas(await agent.fails({ kind: 'open', url: 'file:///', prepare: 'first_use' }), { httpStatus: 403 });
  assert.equal((await resting(agent)).length, 1);
});

test('a start needs a token that still lists the profile, and tells if the profile was deleted', async () => {
  const agent = stack.agent({ profiles: ['work'] });
  await using lease = await reserve(agent, undefined, { profile: 'work' });
  const unlisted = stack.agent({ teamId: agent.teamId }).lease(lease.leaseId);
  assertHas(await unlisted.fails({ kind: 'snapshot' }), { httpStatus: 403 });
  await lease.call({ kind: 'prepare' });
  await lease.call({ kind: 'suspend' });
  assertHas(await unlisted.fails({ kind: 'resume' }), { httpStatus: 403 });
  resultOf(await stack.admin.request('DELETE', `/v1/teams/${agent.teamId}/profiles/work`));
  assert.match((await lease.call({ kind: 'resume' })).lost[0], /deleted the lease's profile/);
});

test('a lease whose browser is lost never starts again by itself', async () => {
  const agent = stack.agent();
  const lease = await reserve(agent);
  await lease.call({ kind: 'prepare' });
  await stack.killChromium();
  await until(async () => (await statusOf(lease)).endReason === 'browser_lost');
  for (const kind of ['snapshot', 'prepare', 'resume']) assertHas(await lease.fails({ kind }), { httpStatus: 404 });
  assert.equal((await closedBooks(stack, agent.teamId)).length, 1);
  await noBrowserLeft(stack);
});

test('reservations are bounded per team, and expire with no caller present', async () => {
  await stack.restartWorker({ OYSTER_MAX_RESTING: 3, OYSTER_RESERVATION_MS: 4_000 });
  const agent = stack.agent();
  const replies = await Promise.all(
    Array.from({ length: 8 }, () => agent.send({ kind: 'open', prepare: 'first_use' })),
  );
  assert.deepEqual(replies.map(({ status }) => status).toSorted(), [200, 200, 200, 429, 429, 429, 429, 429]);
  await reserve(stack.agent());

  await until(
    async () => resultOf(await stack.admin.request('GET', `/v1/teams/${agent.teamId}/counters`)).resting === 0,
  );
  const expired = agent.lease(replies.find(({ status }) => status === 200).json.leaseId);
  assert.match((await expired.fails({ kind: 'snapshot' })).message, /reserved or suspended for too long/);
  await reserve(agent);
});

test('a paused service starts no reservation', async () => {
  await stack.restartWorker();
  const lease = await reserve(stack.agent());
  await stack.restartWorker({ OYSTER_PAUSED: 'on' });
  assertHas(await lease.fails({ kind: 'snapshot' }), { _tag: 'CloudBrowserUnavailable', reason: 'paused' });
  assertHas(await lease.close(), { closed: true });
});
