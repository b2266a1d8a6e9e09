import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { failureOf, mint, startStack } from '../support/index.js';
import { assertHas, BUTTON, DESK, statusOf, treeOf } from './books.js';

const PREVIOUS = 'p'.repeat(32);
const RETIRED = 'r'.repeat(32);
const stack = await startStack({ env: { OYSTER_SECRET_PREVIOUS: PREVIOUS, OYSTER_SECRET_RETIRED: RETIRED } });
after(() => stack.stop());

const claims = { role: 'agent', teamId: 'team', agentId: 'agent', sessionId: 'session' };
const status = (bearer) => stack.request(bearer, 'POST', '/v1/call', { kind: 'status' });
const part = (value) => Buffer.from(JSON.stringify(value)).toString('base64url');

test('only a whole, current token with a good signature is let in', async () => {
  const good = stack.token(claims);
  const [header, payload, signature] = good.split('.');
  const bad = {
    none: undefined,
    nonsense: 'nonsense',
    'another secret': mint('x'.repeat(32), claims),
    'a retired secret': mint(RETIRED, claims),
    unsigned: `${part({ alg: 'none' })}.${payload}.`,
    altered: `${header}.${part({ role: 'admin', exp: 2 ** 32 })}.${signature}`,
    'cut short': good.slice(0, -4),
    expired: stack.token({ ...claims, exp: Math.floor(Date.now() / 1000) - 3600 }),
    'no expiry': stack.token({ ...claims, exp: undefined }),
    'no role': stack.token({ ...claims, role: undefined }),
    'an unknown role': stack.token({ ...claims, role: 'root' }),
    'no session': stack.token({ ...claims, sessionId: undefined }),
    'an empty team': stack.token({ ...claims, teamId: '' }),
  };
  for (const [name, bearer] of Object.entries(bad)) {
    assertHas({ name, ...failureOf(await status(bearer)) }, { name, _tag: 'Unauthorized', httpStatus: 401 });
  }
  for (const bearer of [good, mint(PREVIOUS, claims)]) assert.deepEqual((await status(bearer)).json, { leases: [] });
});

test("the trusted door's header means nothing over HTTP", async () => {
  const headers = { 'x-oyster-caller': encodeURIComponent('{"role":"admin"}') };
  assert.equal((await stack.request(undefined, 'GET', '/v1/teams/team/usage', undefined, { headers })).status, 401);
  assert.equal((await stack.agent().request('PATCH', '/v1/teams/team', {}, { headers })).status, 403);
});

test('each role may use its own routes and no others', async () => {
  const callers = {
    agent: stack.agent(claims),
    member: stack.member('team'),
    outsider: stack.member('other'),
    admin: stack.admin,
  };
  for (const [method, path, body, allowed] of [
    ['POST', '/v1/call', { kind: 'status' }, ['agent']],
    ['GET', '/v1/teams/team/leases', undefined, ['member', 'admin']],
    ['GET', '/v1/teams/team/usage', undefined, ['member', 'admin']],
    ['GET', '/v1/teams/team/trail', undefined, ['member', 'admin']],
    ['GET', '/v1/teams/team/counters', undefined, ['member', 'admin']],
    ['GET', '/v1/counters', undefined, ['admin']],
    ['PATCH', '/v1/teams/team', { maxConcurrent: 5 }, ['admin']],
  ]) {
    for (const [name, caller] of Object.entries(callers)) {
      const reply = await caller.request(method, path, body);
      assert.equal(reply.status, allowed.includes(name) ? 200 : 403, `${name}: ${method} ${path}`);
    }
  }
});

test('a token with tools may call only those, in a batch too', async () => {
  const agent = stack.agent({ tools: ['open', 'snapshot', 'batch', 'close'] });
  await using lease = await agent.open(stack.site.page(DESK));
  const click = { kind: 'click', ...BUTTON };
  for (const operation of [click, { kind: 'batch', steps: [{ kind: 'snapshot' }, click] }]) {
    assertHas(await lease.fails(operation), { _tag: 'Unauthorized', httpStatus: 403 });
  }
  assert.match(await treeOf(lease), /Pressed 0/);
});

test('another team, agent or session cannot tell a real lease from a made-up id', async () => {
  const owner = stack.agent();
  const { teamId } = owner;
  const lease = await owner.open(stack.site.page(DESK));
  const real = lease.leaseId;
  const madeUp = real.slice(0, -1) + (real.endsWith('0') ? '1' : '0');

  const agents = [
    stack.agent(),
    stack.agent({ teamId, agentId: 'other' }),
    stack.agent({ teamId, sessionId: 'other' }),
  ];
  const attempts = [
    ...agents.flatMap((agent) => [
      ...[
        { kind: 'snapshot' },
        { kind: 'click', ...BUTTON },
        { kind: 'status' },
        { kind: 'close' },
        { kind: 'navigate', url: 'file:///' },
      ].map((operation) => (id) => agent.lease(id).send(operation)),
      (id) => agent.request('POST', `/v1/leases/${id}/handoff`, {}),
      (id) => agent.request('POST', `/v1/leases/${id}/files?name=a.txt`, 'text'),
    ]),
    (id) => stack.member('other').request('POST', `/v1/leases/${id}/member`, { kind: 'screenshot' }),
  ];
  async function compare() {
    for (const attempt of attempts) {
      const [one, other] = await Promise.all(
        [real, madeUp].map(async (id) => JSON.stringify(failureOf(await attempt(id))).replaceAll(id, 'ID')),
      );
      assert.equal(one, other);
    }
    for (const agent of agents) assert.deepEqual(await agent.call({ kind: 'status' }), { leases: [] });
  }

  await compare();
  assertHas(await agents[0].lease(real).fails({ kind: 'snapshot' }), {
    _tag: 'CloudBrowserLeaseNotFound',
    httpStatus: 404,
  });
  assert.match(await treeOf(lease), /Pressed 0/);
  await owner.request('POST', `/v1/leases/${real}/handoff`, {});
  await compare();
  assertHas(await statusOf(lease), { state: 'ready', control: 'requested' });
  await lease.close();
  await compare();
});

test('with no secret, every HTTP call is refused', async () => {
  await stack.restartWorker({ OYSTER_SECRET: '', OYSTER_SECRET_PREVIOUS: '' });
  for (const bearer of [stack.token(claims), mint('', claims)])
    assert.match(String((await status(bearer)).status), /401|503/);
});
