// scale [--size 0.1] [crowd] [chromium] [churn]: many leases at once, and many one after another.
import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { main, Problem } from '../scripts/problem.js';
import { launchLight, startStack, until } from '../tests/support/index.js';
import { judge, median, percentile, printTable, show, sideBySide, sum, timed } from './figures.js';
import { MB, startWeighedStack } from './isolate.js';
import { plainClient } from './plain-client.js';

const MAX_SLOWDOWN = 1.2;
const MAX_GROWTH = 1.1;
const AT_ONCE = 16;
/** Long enough for a closed lease's last beat, and then for workerd to drop its object. */
const EVICTION_MS = 45_000;
const UNLIMITED = {
  OYSTER_LAUNCHES_PER_SECOND: 1000,
  OYSTER_MAX_BROWSERS: 10_000,
  OYSTER_CALLS_PER_SECOND: 100_000,
  OYSTER_IDLE_TIMEOUT_MS: 1_800_000,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { size: { type: 'string', default: '1' } },
});
/** @param {number} full */
const sized = (full) => Math.ceil(full * Number(values.size));

/** @type {Parameters<typeof startStack>[0]} */
const LIGHT = { provider: 'browser-run', browserRun: { launch: launchLight }, env: UNLIMITED };

/**
 * Does `count` jobs, a few at a time.
 * @template T
 * @param {number} count
 * @param {(index: number) => Promise<T>} job
 */
async function inTurns(count, job) {
  /** @type {T[]} */
  const results = [];
  const indices = Array(count).keys();
  await Promise.all(
    Array.from({ length: AT_ONCE }, async () => {
      for (const index of indices) results[index] = await job(index);
    }),
  );
  return results;
}

/** Two services side by side, one nearly empty and one crowded. Calls go to each lease in turn. */
async function crowd() {
  await using stacks = new AsyncDisposableStack();
  const counts = [10, sized(2000)];
  const services = [];
  for (const count of counts) {
    const stack = stacks.use(await startStack(LIGHT));
    const leases = await inTurns(count, async (index) => {
      const agent = stack.agent({ teamId: `team-${index >> 1}` });
      return { token: agent.token, leaseId: (await agent.open()).leaseId };
    });
    services.push({ stack, leases, client: stacks.use(plainClient(stack.url)), calls: 0 });
  }
  const times = await sideBySide(
    sized(6000),
    services.map((service) => () => {
      const { token, leaseId } = service.leases[service.calls++ % service.leases.length];
      return timed(() => service.client.call(token, { kind: 'screenshot', leaseId }));
    }),
  );
  assert.deepEqual(
    services.map(({ stack }) => stack.browserRun?.live().length),
    counts,
  );
  printTable([
    ['leases', 'teams', 'median ms', 'p99 ms', 'workerd MB'],
    ...services.map(({ stack }, index) => [
      counts[index],
      Math.ceil(counts[index] / 2),
      median(times[index]).toFixed(2),
      percentile(times[index], 0.99),
      (stack.workerd()?.bytes ?? NaN) / MB,
    ]),
  ]);
  const slowdown = median(times[1]) / median(times[0]);
  judge(
    slowdown <= MAX_SLOWDOWN,
    `a call in the crowd takes at most ${MAX_SLOWDOWN}x as long (${slowdown.toFixed(2)}x)`,
  );
}

/** Every lease works at the same time, and each must see only its own work. */
async function chromium() {
  await using stack = await startStack();
  const url = stack.site.page(
    `<input aria-label="Name" oninput="greeting.textContent = 'Hello, ' + value + '.'"><p id="greeting">`,
  );
  const count = sized(30);
  const began = performance.now();
  const leases = await Promise.all(Array.from({ length: count }, () => stack.agent().open(url)));
  const openMs = performance.now() - began;
  /** @type {number[]} */
  const steps = [];
  let right = 0;
  await Promise.all(
    leases.map(async (lease, index) => {
      for (let step = 0; step < 10; step++) {
        const value = `lease ${index}, step ${step}`;
        steps.push(await timed(() => lease.call({ kind: 'fill', selector: 'input', value })));
        if ((await lease.call({ kind: 'snapshot' })).tree.includes(`Hello, ${value}.`)) right += 1;
      }
    }),
  );
  await Promise.all(leases.map((lease) => lease.close()));
  printTable([
    ['leases', 'ms to open all', 'median fill ms', 'p99 fill ms'],
    [count, openMs, median(steps), percentile(steps, 0.99)],
  ]);
  judge(right === steps.length, `${count} leases work at once (${right} of ${steps.length} steps were right)`);
}

/** One team opens and closes leases in five equal batches. */
async function churn() {
  process.env.MINIFLARE_WORKERD_V8_FLAGS = '--expose-gc';
  await using stack = await startWeighedStack(LIGHT);
  const agent = stack.agent();
  await stack.setTeam(agent.teamId, { maxConcurrent: AT_ONCE });
  const storage = join(stack.settings.OYSTER_STATE_DIR, 'storage');
  const leaseBytes = () =>
    sum(
      readdirSync(storage, { recursive: true, encoding: 'utf8' })
        .filter((path) => /-Lease\/\w{64}\.sqlite$/.test(path))
        .map((path) => statSync(join(storage, path)).size),
    );

  const batch = sized(1000);
  const rows = [];
  for (let closed = batch; rows.length < 5; closed += batch) {
    const times = await inTurns(batch, () => timed(async () => (await agent.open()).close()));
    await until(async () => (await stack.usage(agent.teamId)).heldMs === 0 && stack.browserRun?.live().length === 0);
    await sleep(EVICTION_MS);
    // An object's WASM half is freed by a finalizer, so only the second pass finds all the garbage.
    for (const pass of [1, 2]) await stack.request(undefined, 'GET', `/${pass}/collect`);
    using scales = await stack.scales();
    rows.push({
      closed,
      ms: median(times),
      isolate: sum(await scales.weigh()),
      memory: (stack.workerd()?.bytes ?? NaN) / MB,
      stored: leaseBytes() / closed / 1024,
    });
  }
  printTable([
    ['leases closed', 'open and close ms', 'isolate MB', 'workerd MB', 'KB stored per lease'],
    ...rows.map(Object.values),
  ]);
  // The first batch is a warm-up: the heap and the compiled code are still growing.
  const [, early, , , last] = rows;
  judge(
    last.isolate <= early.isolate * MAX_GROWTH,
    `the isolate's memory is flat (${show(early.isolate)} MB, then ${show(last.isolate)})`,
  );
  judge(last.stored <= early.stored * MAX_GROWTH && early.stored > 0, 'storage per closed lease is flat');
}

await main(async () => {
  const runs = [crowd, chromium, churn];
  const chosen = runs.filter(({ name }) => positionals.includes(name));
  if (chosen.length < positionals.length) throw new Problem(`Choose from: ${runs.map(({ name }) => name).join(', ')}.`);
  for (const run of chosen.length > 0 ? chosen : runs) await run();
});
