import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { failureOf, resultOf, startStack, until } from '../support/index.js';
import { assertHas, BUTTON, DESK, FIELD, statesOf, statusOf, treeOf } from './books.js';

const stack = await startStack({ hub: true });
after(() => stack.stop());

const PAUSED = { _tag: 'CloudBrowserLeasePaused', httpStatus: 423, recovery: 'wait' };

async function openDesk() {
  const agent = stack.agent();
  const lease = await agent.open(stack.site.page(DESK));
  const path = `/v1/leases/${lease.leaseId}`;
  return {
    agent,
    lease,
    handOff: (body = {}) => agent.request('POST', `${path}/handoff`, body).then(resultOf),
    act: (action, memberId) => stack.member(agent.teamId, memberId).request('POST', `${path}/member`, action),
  };
}

test('a member drives a handed-off lease, and the agent goes on from there', async () => {
  const { lease, handOff, act } = await openDesk();
  assert.ok(failureOf(await act({ kind: 'click', ...BUTTON })), 'not before a handoff');

  assertHas(await handOff({ reason: 'Please log in' }), { leaseId: lease.leaseId });
  for (const operation of [{ kind: 'snapshot' }, { kind: 'screenshot' }, { kind: 'click', ...BUTTON }]) {
    assertHas(await lease.fails(operation), PAUSED);
  }
  const handedBack = lease.call({ kind: 'wait', handback: true });

  const { headers, bytes } = await act({ kind: 'screenshot' });
  assert.deepEqual([headers.get('content-type'), bytes.toString('latin1', 1, 4)], ['image/png', 'PNG']);
  for (const action of [
    { kind: 'click', ...FIELD },
    { kind: 'type', text: 'from a person' },
    { kind: 'scroll', deltaX: 0, deltaY: 300 },
    { kind: 'resume' },
  ]) {
    assert.equal((await act(action)).status, 204);
  }
  await lease.call({ kind: 'press', key: 'Enter' });
  await handedBack;
  await until(async () => /Pressed 0[^]*Sent from a person[^]*Scrolled 300/.test(await treeOf(lease)));
  assert.ok(failureOf(await act({ kind: 'screenshot' })), 'nor after the handback');

  const notices = () => stack.hub.notices.filter(({ leaseId }) => leaseId === lease.leaseId);
  await until(() => notices().some(({ kind }) => kind === 'handback'));
  assertHas(notices()[0], { kind: 'handoff', reason: 'Please log in' });
  await lease.close();
});

test('the first member to act has control, also across a restart', async () => {
  const { lease, handOff, act } = await openDesk();
  await handOff();
  await act({ kind: 'click', ...BUTTON }, 'first').then(resultOf);
  await stack.restartWorker();
  assertHas(await statusOf(lease), { control: 'human' });
  for (const action of [{ kind: 'click', ...BUTTON }, { kind: 'resume' }])
    assertHas(failureOf(await act(action, 'second')), PAUSED);
  assertHas(await lease.fails({ kind: 'close' }), PAUSED);
  await act({ kind: 'resume' }, 'first').then(resultOf);
  assert.match(await treeOf(lease), /Pressed 1/);
  await lease.close();
});

test('an agent may close a lease that nobody has taken over yet', async () => {
  const { agent, lease, handOff, act } = await openDesk();
  await handOff();
  const waiting = lease.fails({ kind: 'wait', handback: true });
  await lease.close();
  assertHas(await waiting, { _tag: 'CloudBrowserLeaseNotFound' });
  assertHas(failureOf(await act({ kind: 'screenshot' })), { _tag: 'CloudBrowserLeaseNotFound' });
  assert.deepEqual(await statesOf(stack, agent.teamId), ['settled']);
});

test('an admin can end a lease that a member holds, and nobody else can', async () => {
  const { agent, lease, handOff, act } = await openDesk();
  const path = `/v1/teams/${agent.teamId}/leases/${lease.leaseId}`;
  await handOff();
  await act({ kind: 'screenshot' }).then(resultOf);
  for (const caller of [agent, stack.member(agent.teamId)])
    assert.equal((await caller.request('DELETE', path)).status, 403);
  await stack.admin.request('DELETE', path).then(resultOf);
  assertHas(await statusOf(lease), { state: 'ended', endReason: 'admin' });
  const trail = resultOf(await stack.member(agent.teamId).request('GET', `/v1/teams/${agent.teamId}/trail`));
  assertHas(trail.entries, [
    { kind: 'ended', reason: 'admin' },
    { kind: 'takeover', memberId: 'member' },
    { kind: 'handoff' },
    { kind: 'opened' },
  ]);
  assert.deepEqual(await statesOf(stack, agent.teamId), ['settled']);
});

test('a call that is queued when the lease is handed off never runs', async () => {
  const { lease, handOff, act } = await openDesk();
  const ahead = lease.send({ kind: 'wait', text: 'Never shown', timeoutMs: 3000 });
  await until(async () => !(await statusOf(lease)).idleAt);
  const queued = lease.fails({ kind: 'click', ...BUTTON });
  await handOff();
  assertHas(await queued, PAUSED);
  await ahead;
  await act({ kind: 'resume' }).then(resultOf);
  assert.match(await treeOf(lease), /Pressed 0/);
  await lease.close();
});

test('a bad member action is refused by name, and takes no control', async () => {
  const { lease, handOff, act } = await openDesk();
  await handOff();
  for (const [action, cause] of [
    [{ kind: 'navigate', url: 'about:blank' }, /navigate/],
    [{ kind: 'click', x: 1 }, /\by\b/],
    [{ kind: 'resume', now: true }, /now/],
  ]) {
    const failure = failureOf(await act(action));
    assertHas(failure, { _tag: 'InvalidInput' });
    assert.match(failure.message, cause);
  }
  assertHas(await statusOf(lease), { control: 'requested' });
  await lease.close();
});
