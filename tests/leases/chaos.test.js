// Kills the real parts at random moments under load, then audits the books. `npm run chaos` runs 100 rounds.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { startStack, until } from '../support/index.js';
import { closedBooks, hubSteps, noBrowserLeft } from './books.js';

const ROUNDS = Number(process.env.CHAOS_ROUNDS ?? 6);
const CAP = 2;
const AGENTS_PER_TEAM = CAP + 1;
/** A browser whose id died with the Worker is known to nobody, and lasts until its keep-alive is up. */
const PATIENCE = { timeoutMs: 240_000, everyMs: 250 };

const stack = await startStack({ hub: true, env: { OYSTER_MAX_CONCURRENT: CAP, OYSTER_IDLE_TIMEOUT_MS: 5000 } });
const { hub, site } = stack;
const chance = (odds) => Math.random() < odds;

const FAULTS = [
  ['kill workerd', stack.killWorker],
  ['kill Chromium', stack.killChromium],
  ['kill workerd', stack.killWorker],
  ['kill the box', stack.killBox],
  ['kill workerd and Chromium', () => Promise.all([stack.killWorker(), stack.killChromium()])],
  [
    "lose the Hub's answers, and kill workerd meanwhile",
    async () => {
      const outage = hub.fail(/./, { after: chance(0.5), drop: true, times: Infinity });
      await sleep(500);
      await stack.killWorker();
      await sleep(500);
      outage.end();
    },
  ],
];

const teams = ['north', 'south'];
/** Every session that was given a lease, and every order that one was told had gone through. */
const given = [];
const confirmed = [];
let orders = 0;
let isOver = false;

/** Repeats a call whose answer was lost, as a careful caller would. */
async function insist(caller, operation) {
  const { status, json } = await until(() => caller.send(operation), PATIENCE);
  assert.ok(status === 200 || json?.error?._tag.startsWith('CloudBrowser'), `${operation.kind} answered ${status}`);
  return status === 200 && json;
}

async function work(agent) {
  const order = site.route(`/order-${++orders}`, 'Ordered');
  if (chance(0.2)) return agent.send({ kind: 'links', url: site.origin }).catch(() => {});
  if (chance(0.1))
    return agent
      .send({ kind: 'open' }, { signal: AbortSignal.timeout(Math.floor(Math.random() * 300)) })
      .catch(() => {});

  const key = chance(0.5) ? { idempotencyKey: order } : {};
  const opened = await insist(agent, { kind: 'open', url: site.origin, waitMs: 2000, ...key });
  if (!opened) return sleep(100);
  given.push(agent.sessionId);
  const lease = agent.lease(opened.leaseId);
  if (await insist(lease, { kind: 'navigate', url: order, idempotencyKey: order })) confirmed.push(order);
  const held = await until(() => stack.leases(agent.teamId));
  assert.ok(held.length <= CAP, `${held.length} leases under a cap of ${CAP}`);
  // The rest are left to the idle limit.
  if (chance(0.9)) await insist(lease, { kind: 'close' });
}

const load = Promise.all(
  teams.flatMap((teamId) =>
    Array.from({ length: AGENTS_PER_TEAM }, async (_, index) => {
      while (!isOver) await work(stack.agent({ teamId, agentId: `agent-${index}`, sessionId: randomUUID() }));
    }),
  ),
);
after(() => {
  isOver = true;
  return load.finally(stack.stop);
});

for (let round = 0; round < ROUNDS; round++) {
  const [name, strike] = FAULTS[round % FAULTS.length];
  test(`round ${round + 1}: ${name}, and work goes on`, async () => {
    await sleep(Math.random() * 1500);
    await strike();
    const since = orders;
    const isNew = (order) => Number(order.split('-').at(-1)) > since;
    await Promise.race([load, until(() => confirmed.some(isNew), PATIENCE)]);
  });
}

test('the books are exact, no action ran twice, and no browser is left', async (t) => {
  isOver = true;
  await load;
  const ledger = [];
  for (const teamId of teams) {
    ledger.push(...(await closedBooks(stack, teamId, PATIENCE)));
    await until(
      () => ledger.every(({ executionId }) => hub.meter.some((call) => call.executionId === executionId)),
      PATIENCE,
    );
    for (const steps of await hubSteps(stack, teamId))
      assert.match(String(steps), /^(hold,start,settle|(hold,)?release)$/);
  }

  const endings = Map.groupBy(
    hub.meter.filter(({ step }) => step === 'settle' || step === 'release'),
    ({ executionId }) => executionId,
  );
  assert.equal(endings.size, ledger.length);
  for (const { executionId, state, usedMs } of ledger) {
    const expected = state === 'settled' ? ['settle', usedMs] : ['release', undefined];
    for (const heard of endings.get(executionId)) assert.deepEqual([heard.step, heard.usedMs], expected);
  }
  const billed = ledger.filter(({ state }) => state === 'settled').map(({ sessionId }) => sessionId);
  assert.deepEqual(
    given.filter((sessionId) => !billed.includes(sessionId)),
    [],
  );

  const placed = site.requests.map(({ url }) => url.href).filter((url) => url.includes('/order-'));
  assert.equal(new Set(placed).size, placed.length);
  assert.deepEqual(
    confirmed.filter((order) => !placed.includes(order)),
    [],
  );
  await noBrowserLeft(stack, PATIENCE);
  t.diagnostic(`${ledger.length} executions, ${billed.length} of them billed; ${confirmed.length} orders confirmed`);
});
