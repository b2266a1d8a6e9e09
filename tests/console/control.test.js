// One driver at a time, through the HTTP routes.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { failureOf, resultOf, startStack, until } from '../support/index.js';
import { at, reportingPage } from './pages.js';

const stack = await startStack({ hub: true });
after(() => stack.stop());

async function scene() {
  const page = reportingPage(stack.site, `<button ${at(0)} onclick="tell('clicked')">Go</button>`);
  const agent = stack.agent();
  const lease = await agent.open(page.url);
  const [own, team] = [`/v1/leases/${lease.leaseId}`, `/v1/teams/${agent.teamId}/leases/${lease.leaseId}`];
  const member =
    (memberId) =>
    (verb, fields = {}) =>
      stack.member(agent.teamId, memberId).request('POST', `${own}/${verb}`, fields);
  return {
    page,
    agent,
    lease,
    ada: member('ada'),
    bob: member('bob'),
    handOff: (reason) => agent.request('POST', `${own}/handoff`, { reason }).then(resultOf),
    detail: () => stack.admin.request('GET', team).then(resultOf),
    notices: () => stack.hub.notices.filter(({ leaseId }) => leaseId === lease.leaseId),
    [Symbol.asyncDispose]: () => stack.admin.request('DELETE', team),
  };
}

const CLICK = { kind: 'click', x: 100, y: 20 };

test('a takeover lets work in flight end, and queued work never runs', async () => {
  await using it = await scene();
  const { promise: released, resolve: release } = Promise.withResolvers();
  const next = reportingPage(stack.site, `<button ${at(0)} onclick="tell('clicked')">Go</button>`);
  const slow = stack.site.page((_, response) =>
    released.then(() => response.writeHead(302, { location: next.url }).end()),
  );
  const inFlight = it.lease.call({ kind: 'navigate', url: slow });
  await until(() => stack.site.hits(new URL(slow).pathname).length);
  const queued = it.lease.fails(CLICK);
  const taken = it.ada('takeover');
  await until(async () => (await it.detail()).control === 'draining');
  assert.equal((await queued)._tag, 'CloudBrowserLeasePaused');
  release();
  assert.equal((await inFlight).url, next.url);
  assert.equal(resultOf(await taken).control, 'human');
  resultOf(await it.ada('member', { kind: 'screenshot' }));
  assert.deepEqual(next.told(), []);
});

test('while one member has control, the agent and other members are refused', async () => {
  await using it = await scene();
  assert.equal(failureOf(await it.ada('member', CLICK))._tag, 'CloudBrowserLeaseNotFound');
  const answers = await Promise.all([it.ada('takeover'), it.bob('takeover')]);
  assert.deepEqual(answers.map(({ status }) => status).sort(), [200, 423]);
  const [winner, loser] = answers[0].status === 200 ? [it.ada, it.bob] : [it.bob, it.ada];
  for (const refused of [loser('member', CLICK), loser('member', { kind: 'resume' }), loser('reopen')]) {
    assert.equal((await refused).status, 423);
  }
  for (const call of [CLICK, { kind: 'snapshot' }, { kind: 'screenshot' }, { kind: 'close' }]) {
    assert.equal((await it.lease.fails(call))._tag, 'CloudBrowserLeasePaused');
  }
  assert.equal((await it.lease.call({ kind: 'status' })).control, 'human');
  assert.deepEqual(it.page.told(), []);
  resultOf(await winner('member', CLICK));
  await it.page.tells('clicked');
});

test('control lasts as long as was asked, is never shortened, and never outlasts the lease', async () => {
  await using it = await scene();
  for (const seconds of [59, 3601]) assert.equal((await it.ada('takeover', { seconds })).status, 400);
  const before = Date.now();
  const { controlUntil } = resultOf(await it.ada('takeover'));
  assert.ok(controlUntil >= before + 299_000 && controlUntil <= Date.now() + 301_000);
  assert.ok(resultOf(await it.ada('takeover', { seconds: 60 })).controlUntil >= controlUntil);
  const longest = resultOf(await it.ada('takeover', { seconds: 3600 }));
  assert.equal(longest.controlUntil, longest.expiresAt);
});

test('an earlier turn can neither act, renew nor hand back', async () => {
  await using it = await scene();
  const { turn } = resultOf(await it.ada('takeover'));
  resultOf(await it.ada('member', { kind: 'resume', turn }));
  assert.equal((await it.ada('takeover', { turn })).status, 423);
  assert.ok(resultOf(await it.ada('takeover')).turn > turn);
  for (const action of [CLICK, { kind: 'resume' }])
    assert.equal((await it.ada('member', { ...action, turn })).status, 423);
  assert.deepEqual([(await it.detail()).control, it.page.told()], ['human', []]);
});

test('a handoff survives restarts; the agent and its host learn how it ended, and old refs are stale', async () => {
  await using it = await scene();
  const [, ref] = /"Go" \[(.+?)\]/.exec((await it.lease.call({ kind: 'snapshot' })).tree);
  await it.handOff('Please pay');
  await stack.restartWorker();
  const { turn, reason } = resultOf(await it.ada('takeover'));
  assert.equal(reason, 'Please pay');
  await stack.restartWorker();
  assert.equal((await it.bob('takeover')).status, 423);
  const waiting = it.lease.call({ kind: 'wait', handback: true });
  resultOf(await it.ada('member', { kind: 'resume', turn, note: 'Too dear', refused: true }));
  const [told] = (await waiting).events;
  assert.deepEqual([told.memberId, told.note, told.refused], ['ada', 'Too dear', true]);
  assert.equal((await it.lease.fails({ kind: 'click', ref })).reason, 'stale_ref');
  const { memberId, note, refused } = await until(() => it.notices().find(({ kind }) => kind === 'handback'));
  assert.deepEqual({ memberId, note, refused }, { memberId: 'ada', note: 'Too dear', refused: true });
  assert.deepEqual([...new Set(it.notices().map(({ kind }) => kind))], ['handoff', 'takeover', 'handback']);
});

test('a handoff’s link only points, and only for the team’s members', async () => {
  await using it = await scene();
  const link = new URL((await it.handOff()).link).hash.replace('#handoff=', '');
  const follow = (token) => stack.request(token, 'GET', `/v1/handoffs/${link}`);
  const { teamId } = it.agent;
  assert.deepEqual(resultOf(await follow(stack.member(teamId).token)), { teamId, leaseId: it.lease.leaseId });
  for (const token of [undefined, link, it.agent.token, stack.member('another-team').token]) {
    assert.equal(failureOf(await follow(token))._tag, 'Unauthorized');
  }
  for (const token of [link, it.agent.token]) {
    const taken = await stack.request(token, 'POST', `/v1/leases/${it.lease.leaseId}/takeover`, {});
    assert.equal(failureOf(taken)._tag, 'Unauthorized');
  }
});
