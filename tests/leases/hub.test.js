import assert from 'node:assert/strict';
import { after, afterEach, test } from 'node:test';
import { startStack, until } from '../support/index.js';
import { assertHas, hubSteps, noBrowserLeft } from './books.js';

const stack = await startStack({ hub: true });
const { hub } = stack;
afterEach(() => hub.heal());
after(() => stack.stop());

const BILLED = ['hold', 'start', 'settle'];
const heardFor = ({ teamId }) => hub.meter.filter(({ owner }) => owner.teamId === teamId);

test('the Hub hears hold, start and settle, with the owner and the time used', async () => {
  const agent = stack.agent();
  const lease = await agent.open();
  assert.deepEqual(hub.steps(agent.teamId), [['hold', 'start']]);
  await lease.close();
  assert.deepEqual(await hubSteps(stack, agent.teamId), [BILLED]);

  const [{ executionId, usedMs }] = (await stack.usage(agent.teamId)).executions;
  const owner = { teamId: agent.teamId, agentId: 'agent', sessionId: 'session' };
  const call = { executionId, owner, kind: 'lease', maxMs: 1_800_000 };
  assert.deepEqual(heardFor(agent), [
    { step: 'hold', ...call },
    { step: 'start', ...call },
    { step: 'settle', ...call, usedMs },
  ]);
});

test('a Quick Read is metered in the same order', async () => {
  const agent = stack.agent();
  await agent.call({ kind: 'links', url: stack.site.page('Text') });
  assert.deepEqual(await hubSteps(stack, agent.teamId), [BILLED]);
  assert.equal(heardFor(agent)[0].maxMs, 60_000);
});

test('402 on hold is a denial of credit, and leaves nothing behind', async () => {
  const agent = stack.agent();
  hub.broke.add(agent.teamId);
  const url = stack.site.route('/unpaid', 'Text');
  for (const kind of ['open', 'links']) {
    assertHas(await agent.fails({ kind, url }), {
      _tag: 'CloudBrowserCreditDenied',
      teamId: agent.teamId,
      httpStatus: 402,
    });
  }
  assert.deepEqual([await stack.leases(agent.teamId), stack.site.hits('/unpaid')], [[], []]);
});

test('a start that fails is repeated, and the page waits for it', async () => {
  const agent = stack.agent();
  const fault = hub.fail(/start/, { status: 500, times: 2 });
  let heard;
  const url = stack.site.page((_, response) => response.end(String((heard = hub.steps(agent.teamId)))));
  await (await agent.open(url)).close();
  assert.deepEqual([fault.struck, heard], [2, [['hold', 'start']]]);
});

test('a settlement whose answer was lost is repeated, unchanged', async () => {
  const agent = stack.agent();
  const lease = await agent.open();
  hub.fail(/settle/, { after: true, drop: true });
  await lease.close();
  const settlements = () => heardFor(agent).filter(({ step }) => step === 'settle');
  await until(() => settlements().length === 2);
  assert.deepEqual(settlements()[0], settlements()[1]);
});

test('while the Hub is away nothing new is admitted, leases close, and their bills arrive later', async () => {
  const agent = stack.agent();
  const { teamId } = agent;
  const lease = await agent.open();
  const outage = hub.fail(/./, { status: 503, times: Infinity });

  await lease.call({ kind: 'snapshot' });
  await lease.close();
  assertHas(await agent.fails({ kind: 'open' }), { _tag: 'CloudBrowserUpstreamError' });
  assert.deepEqual(await stack.leases(teamId), []);
  await noBrowserLeft(stack);
  await until(() => stack.logs.some((line) => line.includes('settle_failed') && line.includes(teamId)));

  // From here on no request reaches the Worker: the stored outbox and its alarm must do it all.
  await stack.killWorker();
  outage.end();
  assert.deepEqual((await hubSteps(stack, teamId, 2)).sort(), [BILLED, ['release']]);
});

test('a settlement that the Hub keeps refusing holds up no other', async () => {
  const agent = stack.agent();
  const [stuck, free] = [await agent.open(), await agent.open()];
  const { promise, resolve } = Promise.withResolvers();
  const fault = hub.fail(/settle/, { until: promise });
  await stuck.close();
  await until(() => fault.struck);
  await free.close();
  await until(() => hub.steps(agent.teamId)[1].includes('settle'));
  resolve();
  assert.deepEqual(await hubSteps(stack, agent.teamId, 2), [BILLED, BILLED]);
});

test('with OYSTER_METER=hub and no Hub, nothing is admitted', async () => {
  await stack.restartWorker({ OYSTER_HUB_URL: '' });
  assertHas(await stack.agent().fails({ kind: 'open' }), { _tag: 'CloudBrowserUnavailable', reason: 'unconfigured' });
  await noBrowserLeft(stack);
});

test('the Hub can be a service binding', async () => {
  await using bound = await startStack({
    env: { OYSTER_METER: 'hub', OYSTER_HUB_TOKEN: hub.token },
    worker: { serviceBindings: { HUB: { external: { address: new URL(hub.url).host, http: {} } } } },
  });
  const agent = bound.agent();
  await (await agent.open()).close();
  assert.deepEqual(await hubSteps(stack, agent.teamId), [BILLED]);
});
