import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { browserCapabilitySource, CloudBrowserTimeout } from '../../client/index.ts';
import { startStack, until } from '../support/index.js';
import { connectMcp, ownerOf, relayWorker, TRANSPORTS } from './ways.js';

// No deadline comes within a test's own time, so only an abort can end a call.
const env = { OYSTER_NAVIGATION_TIMEOUT_MS: 300_000, OYSTER_QUICK_READ_TIMEOUT_MS: 300_000 };
const stack = await startStack({ env, workers: [await relayWorker()] });
after(() => stack.stop());

const client = (connect) => async (agent) => {
  const browser = await connect(stack);
  const call = (kind, fields, signal) => browser.call(ownerOf(agent), { kind, ...fields }, signal);
  return { call, thrown: CloudBrowserTimeout };
};

const DOORS = {
  'the client over HTTP': client(TRANSPORTS.HTTP),
  'the client over a service binding': client(TRANSPORTS['a service binding']),
  async cloudBrowser({ teamId, agentId, sessionId }) {
    const browser = await TRANSPORTS['a service binding'](stack);
    const deps = { identity: () => ({ teamId, agentId }), browser, quickReads: true };
    const { operations } = browserCapabilitySource({ ...deps, saveFile: null, requestHandoff: null }).module(sessionId);
    return { call: (kind, fields, signal) => operations[kind].call(fields, signal), thrown: CloudBrowserTimeout };
  },
  async MCP(agent) {
    const mcp = await connectMcp(stack, agent.token);
    return { call: (kind, fields, signal) => mcp.call(kind, fields, { signal }), thrown: /abort/i };
  },
};

/** Aborts a call once the browser has asked for a page that never answers. */
async function abandon({ call, thrown }, kind, fields) {
  const controller = new AbortController();
  const url = stack.site.page(() => controller.abort());
  await assert.rejects(call(kind, { ...fields, url }, controller.signal), thrown);
}

const holdsNothing = (teamId) =>
  until(async () => {
    const { heldMs, executions } = await stack.usage(teamId);
    return executions.length === 1 && heldMs === 0 && (await stack.leases(teamId)).length === 0;
  });

for (const [name, connect] of Object.entries(DOORS)) {
  test(`an abort through ${name} frees the tab`, { timeout: 120_000 }, async () => {
    const agent = stack.agent();
    await using lease = await agent.open();
    await abandon(await connect(agent), 'navigate', { leaseId: lease.leaseId });
    assert.equal((await lease.call({ kind: 'navigate', url: stack.site.page('<title>Next</title>') })).title, 'Next');
  });

  for (const kind of ['links', 'open']) {
    test(`an abort of ${kind} through ${name} leaves no hold and no lease`, { timeout: 120_000 }, async () => {
      const agent = stack.agent();
      await abandon(await connect(agent), kind);
      await holdsNothing(agent.teamId);
    });
  }
}
