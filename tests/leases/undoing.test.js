// A failure or an abort at each step of open and close leaves no slot, hold or browser, and a bill only after a start.
import assert from 'node:assert/strict';
import { after, afterEach, test } from 'node:test';
import { startStack, until } from '../support/index.js';
import { assertHas, closedBooks, hubSteps, noBrowserLeft } from './books.js';

const stack = await startStack({ provider: 'browser-run', hub: true, env: { OYSTER_LAUNCHES_PER_SECOND: 100 } });
const { hub, browserRun, site } = stack;
afterEach(() => [hub, browserRun].forEach((server) => server.heal()));
after(() => stack.stop());

const CREATE = /POST .*devtools\/browser$/;
const CONNECT = /GET .*devtools\/browser\//;
const CLOSE = /DELETE/;
const UPSTREAM = { _tag: 'CloudBrowserUpstreamError' };
const BILLED = ['hold', 'start', 'settle'];
const always = { times: Infinity };

async function assertUndone({ teamId }, ...allowed) {
  [hub, browserRun].forEach((server) => server.heal());
  const [steps] = await hubSteps(stack, teamId);
  assert.ok(
    allowed.some((expected) => String(expected) === String(steps)),
    `the Hub heard ${steps}`,
  );
  const [{ state }] = await closedBooks(stack, teamId);
  assert.equal(state, steps.includes('settle') ? 'settled' : 'released');
  await noBrowserLeft(stack);
}

for (const [name, server, pattern, trouble, failure, ...steps] of [
  ['hold fails', hub, /hold/, { status: 500 }, UPSTREAM, ['release']],
  ['the answer to hold is lost', hub, /hold/, { after: true, drop: true }, UPSTREAM, ['hold', 'release']],
  ['create fails', browserRun, CREATE, { status: 500 }, { ...UPSTREAM, status: 500 }, ['hold', 'release']],
  ['the API token is wrong', browserRun, CREATE, { status: 401 }, { retryable: false }, ['hold', 'release']],
  ['create answers HTML', browserRun, CREATE, { body: '<h1>Provider body' }, UPSTREAM, ['hold', 'release']],
  [
    'create answers the wrong JSON',
    browserRun,
    CREATE,
    { body: { sessionId: ['Provider body'] } },
    UPSTREAM,
    ['hold', 'release'],
  ],
  ['connect is refused', browserRun, CONNECT, { status: 403, body: 'Provider body' }, UPSTREAM, ['hold', 'release']],
  ['connect finds the session expired', browserRun, CONNECT, { status: 410 }, UPSTREAM, ['hold', 'release']],
  ['start is denied', hub, /start/, { status: 402 }, { _tag: 'CloudBrowserCreditDenied' }, ['hold', 'release']],
]) {
  test(`open is undone when ${name}`, async () => {
    const agent = stack.agent();
    const url = site.page('Text');
    const launched = browserRun.sessions.size;
    server.fail(pattern, { ...always, ...trouble });
    const answer = await agent.fails({ kind: 'open', url });
    assertHas(answer, failure);
    assert.doesNotMatch(answer.message + stack.logs.join(), /Provider body/);
    await assertUndone(agent, ...steps);
    assert.deepEqual(site.hits(new URL(url).pathname), []);
    if (name.includes('hold')) assert.equal(browserRun.sessions.size, launched);
  });
}

for (const [step, server, pattern, ...steps] of [
  ['hold', hub, /hold/, ['hold', 'release']],
  ['create', browserRun, CREATE, ['hold', 'release']],
  ['connect', browserRun, CONNECT, ['hold', 'release']],
  ['start', hub, /start/, BILLED],
]) {
  test(`open is undone when its caller gives up during ${step}`, async () => {
    const agent = stack.agent();
    const caller = new AbortController();
    const answered = Promise.withResolvers();
    const fault = server.fail(pattern, { after: server === hub, until: answered.promise });
    const opening = agent.send({ kind: 'open' }, caller);
    await until(() => fault.struck);
    const launched = browserRun.sessions.size;
    caller.abort();
    await assert.rejects(opening);
    await until(async () => (await stack.leases(agent.teamId)).length === 0);
    answered.resolve();
    if (step === 'create') await until(() => browserRun.sessions.size > launched);
    await assertUndone(agent, ...steps);
  });
}

for (const [kind, what] of [
  ['open', 'open'],
  ['markdown', 'a Quick Read'],
]) {
  test(`${what} is undone when its caller gives up while the page loads`, async () => {
    const agent = stack.agent();
    const caller = new AbortController();
    let answer;
    const url = site.page((_, response) => {
      answer = response;
      caller.abort();
    });
    await assert.rejects(agent.send(kind === 'open' ? { kind, url } : { kind, input: { url } }, caller));
    await until(() => hub.steps(agent.teamId)[0].length > 1 && /settle|release/.test(hub.steps(agent.teamId)[0]), {
      timeoutMs: 25_000,
    });
    answer.end();
    await assertUndone(agent, kind === 'open' ? BILLED : ['hold', 'release']);
  });
}

for (const [name, trouble] of [
  ['fails', { status: 500 }],
  ['hangs', { until: new Promise(() => {}), times: 1 }],
  ['never gets past "closing"', { body: { status: 'closing' } }],
]) {
  test(`when the provider's close ${name}, the slot and the bill end at once, and it is asked again`, async () => {
    const agent = stack.agent();
    const lease = await agent.open();
    browserRun.fail(CLOSE, { ...always, ...trouble });
    assert.deepEqual(await lease.close(), { leaseId: lease.leaseId, closed: true, provider: 'closing' });
    assert.deepEqual(await stack.leases(agent.teamId), []);
    assert.deepEqual(await hubSteps(stack, agent.teamId), [BILLED]);
    await assertUndone(agent, BILLED);
    await until(async () => (await lease.close()).provider === 'closed');
  });
}

test('a teardown that failed is reported to the Hub, and goes on after a restart', async () => {
  const agent = stack.agent();
  const lease = await agent.open();
  browserRun.fail(CLOSE, { ...always, status: 500 });
  await lease.close();
  await until(() => hub.events.some(({ kind, teamId }) => kind === 'teardown_failed' && teamId === agent.teamId));
  await stack.killWorker();
  await assertUndone(agent, BILLED);
});

test('a close goes on when its caller gives up', async () => {
  const agent = stack.agent();
  const lease = await agent.open();
  const caller = new AbortController();
  const answered = Promise.withResolvers();
  const fault = browserRun.fail(CLOSE, { until: answered.promise, status: 500 });
  const closing = lease.send({ kind: 'close' }, caller).catch(() => {});
  await until(() => fault.struck);
  caller.abort();
  await closing;
  answered.resolve();
  await assertUndone(agent, BILLED);
});

test('a Quick Action is sent with caching off, and no answer to it is taken on trust', async () => {
  const agent = stack.agent();
  const url = site.page('Text');
  const answers = [
    { body: 'Provider body' },
    { body: { success: true, result: { not: 'links' } } },
    { body: { success: false, errors: [{ message: 'Provider body' }] }, status: 500 },
    { drop: true },
  ];
  for (const trouble of answers) {
    browserRun.fail(/links/, { ...always, ...trouble });
    const failure = await agent.fails({ kind: 'links', url });
    assertHas(failure, UPSTREAM);
    assert.doesNotMatch(failure.message, /Provider body/);
    browserRun.heal();
  }
  assert.equal(browserRun.calls.at(-1).query.get('cacheTTL'), '0');
  assert.deepEqual(
    await hubSteps(stack, agent.teamId, answers.length),
    answers.map(() => ['hold', 'release']),
  );
});
