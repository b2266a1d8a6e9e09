import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { failureOf, PROVIDERS, resultOf, startStack, until } from '../support/index.js';
import { assertHas, noBrowserLeft } from './books.js';

const known = (stack) => stack.admin.request('GET', '/v1/readiness').then(resultOf);
const probe = (stack, body) => stack.admin.request('POST', '/v1/readiness', body).then(resultOf);
const statesOf = ({ state, parts }) => [state, ...Object.values(parts).map((part) => part.state)].join(' ');

for (const provider of PROVIDERS) {
  test(`on ${provider}, a probe finds every part ready and leaves no browser`, async () => {
    await using stack = await startStack({ provider });
    const found = await probe(stack, { timeoutMs: 60_000 });
    assert.deepEqual(Object.keys(found.parts), ['storage', 'provider', 'automation', 'meter', 'liveView']);
    assert.equal(statesOf(found), 'ready ready ready ready ready ready', JSON.stringify(found));
    await noBrowserLeft(stack);
    await until(async () => resultOf(await stack.admin.request('GET', '/v1/counters')).browsers === 0);
  });
}

describe('with a provider and a Hub that can fail', () => {
  test('only the parts asked for are probed, and what was found outlasts a restart', async () => {
    await using stack = await startStack({ provider: 'browser-run', hub: true });
    assert.equal(statesOf(await known(stack)), 'unknown unknown unknown unknown unknown unknown');
    const found = await probe(stack, { parts: ['storage', 'meter'] });
    assert.equal(statesOf(found), 'partial ready unknown unknown ready unknown');
    assert.deepEqual([stack.browserRun.calls.length, stack.hub.meter.map(({ step }) => step)], [0, ['release']]);
    await stack.restartWorker({ OYSTER_API_TOKEN: 'mistyped', OYSTER_HUB_TOKEN: 'mistyped' });
    assert.deepEqual(await known(stack), found);

    const failed = await probe(stack);
    assert.equal(statesOf(failed), 'degraded ready failed failed failed failed');
    assert.match(`${failed.parts.provider.problem} ${failed.parts.provider.advice}`, /status 40[13].*OYSTER_PROVIDER/);
    assert.match(`${failed.parts.meter.problem} ${failed.parts.meter.advice}`, /status_40[13].*OYSTER_HUB_TOKEN/);

    await stack.restartWorker({ OYSTER_PAUSED: 'on' });
    assertHas((await probe(stack, { parts: ['meter'] })).parts, { meter: { state: 'ready', problem: null } });
    assert.match((await known(stack)).parts.provider.problem, /paused/);
  });

  test('a part that does not answer is checking until the deadline, and has then failed', async () => {
    await using stack = await startStack({ provider: 'browser-run', hub: true });
    stack.hub.fail(/release/, { until: new Promise(() => {}) });
    const probing = probe(stack, { parts: ['meter'], timeoutMs: 4_000 });
    await until(async () => (await known(stack)).parts.meter.state === 'checking');
    assert.match((await probing).parts.meter.problem, /within 4000 ms/);

    const refusal = failureOf(await stack.admin.request('POST', '/v1/readiness', { parts: ['desktop'] }));
    assert.match(refusal.message, /parts.*desktop.*liveView/);
    assert.equal((await stack.member('team').request('GET', '/v1/readiness')).status, 403);
  });
});
