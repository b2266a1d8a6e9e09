import assert from 'node:assert/strict';
import { request } from 'node:http';
import { after, test } from 'node:test';
import { browserCapabilitySource, CloudBrowserTimeout } from '../../client/index.ts';
import { startStack, until } from '../support/index.js';
import { blobBytes } from '../support/stored.js';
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

const SENT_BYTES = 1_200_000;
const untilNoFileIsKept = () => until(() => blobBytes(stack, 'Lease') === 0);

test('an upload whose stream fails is refused, and none of it is kept', async () => {
  const agent = stack.agent();
  await using lease = await agent.open();
  const { upload } = await TRANSPORTS['a service binding'](stack);
  const file = { name: 'a.bin', contentType: 'application/octet-stream', bytes: { failsAfter: SENT_BYTES } };
  await assert.rejects(upload(ownerOf(agent), lease.leaseId, file), /cut off/);
  await untilNoFileIsKept();
});

for (const [framing, headers] of Object.entries({ 'a length': { 'content-length': 2 * SENT_BYTES }, chunks: {} })) {
  test(`none of an upload with ${framing} is kept once its connection is cut`, async () => {
    const agent = stack.agent();
    await using lease = await agent.open();
    const sending = request(`${stack.url}/v1/leases/${lease.leaseId}/files?name=a.bin`, {
      method: 'POST',
      headers: { ...headers, authorization: `Bearer ${agent.token}` },
    });
    sending.on('error', () => {}).write(Buffer.alloc(SENT_BYTES));
    await until(() => blobBytes(stack, 'Lease') > 0);
    sending.destroy();
    await untilNoFileIsKept();
  });
}
