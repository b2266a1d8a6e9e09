// The ways into a running stack: MCP clients, and the TypeScript client over HTTP and over a service binding.
import { fileURLToPath } from 'node:url';
import { aborted } from 'node:util';
import * as current from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import * as oyster from '../../client/index.ts';
import { bundle, WORKER_NAME } from '../support/index.js';

const INFO = { name: 'test', version: '1' };
const version2 = (mode) => [
  new current.Client(INFO, { versionNegotiation: { mode } }),
  current.StreamableHTTPClientTransport,
];

export const MCP_CLIENTS = {
  'version 1': () => [new Client(INFO), StreamableHTTPClientTransport],
  'version 2, opening with initialize': () => version2('legacy'),
  'version 2, pinned to 2026-07-28': () => version2({ pin: '2026-07-28' }),
};

export async function connectMcp(stack, token, name = 'version 2, pinned to 2026-07-28') {
  const [client, Transport] = MCP_CLIENTS[name]();
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new Transport(new URL('/mcp', stack.url), { requestInit }));
  const answer = (kind, fields, ...options) =>
    client.callTool({ name: `browser_${kind}`, arguments: fields }, ...options);
  async function call(...args) {
    const { content, isError } = await answer(...args);
    if (isError) throw new Error(content[0].text);
    return content[0].text;
  }
  const open = async (url) => /^leaseId: (\S+)/.exec((await call('open', { url })).split('\n').at(-1))[1];
  return { client, answer, call, open, [Symbol.asyncDispose]: () => client.close() };
}

export const ownerOf = ({ teamId, agentId, sessionId }) => ({ teamId, agentId, sessionId });

/** A Worker that is bound to the named entrypoint, for `startStack`. */
export const boundWorker = async (name, path) => ({
  name,
  script: await bundle(fileURLToPath(new URL(path, import.meta.url))),
  serviceBindings: { OYSTER: { name: WORKER_NAME, entrypoint: 'OysterBrowser' } },
});

export const relayWorker = () => boundWorker('relay', './relay.js');

export const TRANSPORTS = {
  HTTP: (stack) =>
    oyster.connectBrowser(
      oyster.overHttp({ url: stack.url, token: (caller) => stack.token(caller ?? { role: 'admin' }) }),
    ),
  'a service binding': overRelay,
};

/** A `Browser` whose methods run in workerd, in relay.js. */
async function overRelay(stack) {
  const relay = await stack.miniflare.getWorker('relay');
  // The relay aborts when this address answers.
  const gate = (signal) => stack.site.page((_, response) => aborted(signal, response).then(() => response.end()));
  const encode = (value) => (value instanceof AbortSignal ? { gate: gate(value) } : value);
  async function run(method, ...args) {
    const body = JSON.stringify({ method, args: args.map(encode) }, (_, value) =>
      value instanceof Uint8Array ? { octets: [...value] } : value,
    );
    const text = await (await relay.fetch('http://relay/', { method: 'POST', body })).text();
    const { result, thrown, fields } = JSON.parse(text, (_, value) =>
      value?.octets ? new Uint8Array(value.octets) : value,
    );
    if (thrown) throw new oyster[thrown](fields);
    return result;
  }
  const methods = ['call', 'handoff', 'member', 'upload', 'request', 'direct'];
  return {
    ...(await run('features')),
    ...Object.fromEntries(methods.map((method) => [method, (...args) => run(method, ...args)])),
  };
}
