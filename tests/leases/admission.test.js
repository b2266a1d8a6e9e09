import assert from 'node:assert/strict';
import { after, describe, test } from 'node:test';
import { launchLight, rateLimited, startStack, until } from '../support/index.js';
import { assertHas, noBrowserLeft, statesOf } from './books.js';

const stack = await startStack({
  provider: 'browser-run',
  browserRun: { launch: launchLight },
  env: { OYSTER_LAUNCHES_PER_SECOND: 1000 },
});
const { browserRun } = stack;
after(() => stack.stop());

const CREATE = /POST .*devtools\/browser$/;
const launches = () => browserRun.calls.filter(({ method }) => method === 'POST');
const counters = async (path) => (await stack.admin.request('GET', path)).json;

describe('waitMs', () => {
  const queued = (teamId, count) =>
    until(async () => (await counters(`/v1/teams/${teamId}/counters`)).queued === count);
  async function fullTeam() {
    const agent = stack.agent();
    await stack.setTeam(agent.teamId, { maxConcurrent: 1 });
    return [agent, await agent.open()];
  }

  test('waiters get the slot in the order in which they came', async () => {
    const [agent, holder] = await fullTeam();
    const served = [];
    const waiters = [];
    for (const place of [0, 1, 2, 3]) {
      waiters.push(agent.open(undefined, { waitMs: 120_000 }).then((lease) => served.push(place) && lease.close()));
      await queued(agent.teamId, place + 1);
    }
    assertHas(await agent.fails({ kind: 'open' }), { _tag: 'CloudBrowserCapacityExceeded' });
    await holder.close();
    await Promise.all(waiters);
    assert.deepEqual(served, [0, 1, 2, 3]);
  });

  test('a waiter that gives up or runs out of time costs nothing', async () => {
    const [agent, holder] = await fullTeam();
    assertHas(await agent.fails({ kind: 'open', waitMs: 200 }), { _tag: 'CloudBrowserCapacityExceeded', limit: 1 });
    const caller = new AbortController();
    const waiting = assert.rejects(agent.send({ kind: 'open', waitMs: 300_000 }, caller));
    await queued(agent.teamId, 1);
    caller.abort();
    await waiting;
    await queued(agent.teamId, 0);
    await holder.close();
    assert.deepEqual(await statesOf(stack, agent.teamId), ['settled']);
  });

  test('raising the cap lets a waiter in', async () => {
    const [agent, holder] = await fullTeam();
    const waiting = agent.open(undefined, { waitMs: 120_000 });
    await queued(agent.teamId, 1);
    await stack.setTeam(agent.teamId, { maxConcurrent: 2 });
    await (await waiting).close();
    await holder.close();
  });
});

describe('the launch gate', () => {
  const atGate = (count) => until(async () => (await counters('/v1/counters')).waiting === count);

  test('after a 429, no team launches until Retry-After has passed', async () => {
    const earlier = launches().length;
    browserRun.fail(CREATE, rateLimited(2));
    const first = stack.agent().open();
    await until(() => launches()[earlier]?.status === 429);
    await atGate(1);
    const leases = await Promise.all([first, stack.agent().open()]);
    const [refused, ...later] = launches().slice(earlier);
    assert.deepEqual(
      later.map(({ at }) => at - refused.at >= 1990),
      [true, true],
    );
    await Promise.all(leases.map((lease) => lease.close()));
  });

  test('a Retry-After that is past the deadline fails the open, and releases its hold', async () => {
    await using spent = await startStack({ provider: 'browser-run' });
    spent.browserRun.fail(CREATE, rateLimited(86_400));
    const agent = spent.agent();
    assertHas(await agent.fails({ kind: 'open' }), { retryable: true });
    assert.deepEqual(await statesOf(spent, agent.teamId), ['released']);
  });

  test("launches keep to the account's rate", async () => {
    await stack.restartWorker({ OYSTER_LAUNCHES_PER_SECOND: 5 });
    const asked = Date.now();
    const earlier = launches().length;
    const leases = await Promise.all(Array.from({ length: 8 }, () => stack.agent().open()));
    for (const [place, { at }] of launches().slice(earlier).entries())
      assert.ok(at - asked >= place * 199, `launch ${place} came early`);
    await Promise.all(leases.map((lease) => lease.close()));
  });

  test("browsers keep to the account's limit, and one team's burst does not starve another", async () => {
    await noBrowserLeft(stack);
    await stack.restartWorker({ OYSTER_MAX_BROWSERS: 1, OYSTER_LAUNCHES_PER_SECOND: 1000 });
    const [greedy, modest] = [stack.agent(), stack.agent()];
    const holder = await greedy.open();
    const served = [];
    async function visit(agent) {
      const lease = await agent.open();
      served.push(agent);
      assert.equal(browserRun.live().length, 1);
      await lease.close();
    }
    const visits = Array.from({ length: 5 }, () => visit(greedy));
    await atGate(5);
    visits.push(visit(modest));
    await atGate(6);
    await holder.close();
    await Promise.all(visits);
    assert.equal(served.indexOf(modest), 1);
  });
});
