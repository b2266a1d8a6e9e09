import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startStack } from '../support/index.js';

const stack = await startStack();
after(() => stack.stop());
const agent = stack.agent();

const CURRENT = '2026-07-28';
const VERSION = 'io.modelcontextprotocol/protocolVersion';
const META = { [VERSION]: CURRENT, 'io.modelcontextprotocol/clientCapabilities': {} };

const post = (body, headers) => agent.request('POST', '/mcp', body, { headers });
const older = (method, params, headers) => post({ jsonrpc: '2.0', id: 7, method, params }, headers);
const current = (method, params, headers) =>
  older(method, { _meta: META, ...params }, { 'mcp-protocol-version': CURRENT, 'mcp-method': method, ...headers });

test('discovery names every revision, and results say that they are complete', async () => {
  const { result } = (await current('server/discover')).json;
  assert.deepEqual(result.supportedVersions, [CURRENT, '2025-11-25', '2025-06-18', '2025-03-26']);
  assert.deepEqual([result.resultType, result.cacheScope], ['complete', 'private']);
  assert.deepEqual(Object.keys((await older('tools/list')).json.result), ['tools']);
});

test('initialize agrees to an older revision, or offers the newest of them, and starts no session', async () => {
  for (const [asked, agreed] of [
    ['2025-03-26', '2025-03-26'],
    ['2025-06-18', '2025-06-18'],
    ['2024-11-05', '2025-11-25'],
  ]) {
    const { json, headers } = await older('initialize', { protocolVersion: asked, capabilities: {} });
    assert.deepEqual([json.result.protocolVersion, headers.get('mcp-session-id')], [agreed, null]);
  }
  assert.deepEqual((await older('ping')).json, { jsonrpc: '2.0', id: 7, result: {} });
  const { status, bytes } = await post({ jsonrpc: '2.0', method: 'notifications/initialized' });
  assert.deepEqual([status, bytes.length], [202, 0]);
});

test('a name may come in base64, and bad arguments are a result for the model to read', async () => {
  const headers = { 'mcp-name': `=?base64?${btoa('browser_close')}?=` };
  const { result } = (await current('tools/call', { name: 'browser_close' }, headers)).json;
  assert.equal(result.isError, true);
  assert.match(result.content[0].text, /^InvalidInput: .*`leaseId`/);
});

const future = { 'mcp-protocol-version': '2099-01-01' };
const REFUSALS = {
  'broken JSON': [400, -32700, () => post('{"jsonrpc":')],
  'a list of messages': [400, -32600, () => post([{ jsonrpc: '2.0', id: 1, method: 'ping' }])],
  'another JSON-RPC version': [400, -32600, () => post({ jsonrpc: '1.0', id: 1, method: 'ping' })],
  'a null id': [400, -32600, () => post({ jsonrpc: '2.0', id: null, method: 'ping' })],
  'a GET': [405, -32600, () => agent.request('GET', '/mcp')],
  'a DELETE': [405, -32600, () => agent.request('DELETE', '/mcp')],
  'a missing version header': [400, -32020, () => older('tools/list', { _meta: META })],
  'an unequal method header': [400, -32020, () => current('tools/list', {}, { 'mcp-method': 'ping' })],
  'a missing name header': [400, -32020, () => current('tools/call', { name: 'browser_open' })],
  'missing capabilities': [400, -32602, () => current('tools/list', { _meta: { [VERSION]: CURRENT } })],
  'a missing _meta': [400, -32602, () => current('tools/list', { _meta: undefined })],
  'an unknown version': [400, -32022, () => current('tools/list', { _meta: { [VERSION]: '2099-01-01' } }, future)],
  'an unknown version header': [400, -32022, () => older('tools/list', {}, future)],
  'an unknown method': [404, -32601, () => current('prompts/list')],
  "an older client's unknown method": [200, -32601, () => older('prompts/list')],
  'an unknown tool': [200, -32602, () => older('tools/call', { name: 'browser_evaluate' })],
  'arguments that are a list': [200, -32602, () => older('tools/call', { name: 'browser_open', arguments: [] })],
};

for (const [name, [status, code, send]] of Object.entries(REFUSALS)) {
  test(`${name} is refused with ${status} and ${code}`, async () => {
    const reply = await send();
    assert.deepEqual([reply.status, reply.json.error.code], [status, code]);
  });
}

test('only an agent may call, and not from a foreign origin', async () => {
  const ping = { jsonrpc: '2.0', id: 1, method: 'ping' };
  assert.equal((await stack.request(undefined, 'POST', '/mcp', ping)).status, 401);
  assert.equal((await stack.admin.request('POST', '/mcp', ping)).status, 403);
  assert.equal((await post(ping, { origin: 'https://elsewhere.test' })).status, 403);
});

test('extract is not offered without a model', async () => {
  const { tools } = (await older('tools/list')).json.result;
  assert.ok(tools.some(({ name }) => name === 'browser_markdown'));
  assert.ok(!tools.some(({ name }) => name === 'browser_extract'));
  const { result } = (await older('tools/call', { name: 'browser_extract', arguments: {} })).json;
  assert.match(result.content[0].text, /^Unavailable \(unconfigured\)/);
});
