// The four ways in, behind one interface. Each is timed from this process.
import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { ask, run } from '../../scripts/build/commands.js';
import { freePort, WORKER_NAME } from '../../tests/support/index.js';
import { plainClient } from '../plain-client.js';

/**
 * @typedef {Awaited<ReturnType<typeof import('../../tests/support/index.js').startStack>>} Stack
 * @typedef {{teamId: string, agentId: string, sessionId: string}} Owner
 * @typedef {{path: string, bytes: Buffer}} File
 *
 * @typedef {object} Door
 * @property {(operation: Record<string, any>) => Promise<any>} call Of a file, it gives at least the `length`.
 * @property {(leaseId: string, file: File) => Promise<{fileId: string}>} [keep] Stores a file for `upload`.
 * @property {() => Promise<unknown>} [usage]
 * @property {() => void} stop
 */

export const GRANTS = { profiles: ['bench'] };

/** @type {(teamId: string) => Owner} */
export const ownerIn = (teamId) => ({ teamId, agentId: 'agent', sessionId: 'session' });

/** @type {(origin: string, teamId: string, sign: (claims: object) => string) => Door} */
function routesDoor(origin, teamId, sign) {
  const client = plainClient(origin);
  const [agent, admin] = [{ role: 'agent', ...ownerIn(teamId), ...GRANTS }, { role: 'admin' }].map(sign);
  return {
    call: (operation) => client.call(agent, operation),
    keep: (leaseId, { bytes }) => client.send(agent, 'POST', `/v1/leases/${leaseId}/files?name=file.bin`, bytes),
    usage: () => client.send(admin, 'GET', `/v1/teams/${teamId}/usage`),
    stop: client[Symbol.dispose],
  };
}

/** @param {Stack} stack */
export const httpDoor = (stack) => routesDoor(stack.url, 'http', stack.token);

/** A Worker for `startStack`, and the door through it. */
export async function boundWorker() {
  const address = { host: '127.0.0.1', port: await freePort() };
  return {
    worker: {
      name: 'bound',
      script: readFileSync(new URL('bound-worker.js', import.meta.url), 'utf8'),
      serviceBindings: { OYSTER: { name: WORKER_NAME, entrypoint: 'OysterBrowser' } },
      unsafeDirectSockets: [address],
    },
    door: routesDoor(`http://${address.host}:${address.port}`, 'binding', (claims) => btoa(JSON.stringify(claims))),
  };
}

/** The tools that add a look at the page unless told not to. The other doors are not asked for one either. */
const OBSERVING = /^(open|navigate|click|hover|drag|fill|type|press|scroll|wait|tabs|dialog|upload|batch)$/;

/** @type {(stack: Stack) => Door} */
export function mcpDoor(stack) {
  const client = plainClient(stack.url);
  const { token } = stack.agent({ ...ownerIn('mcp'), ...GRANTS });
  return {
    async call({ kind, input, ...fields }) {
      const given = { ...(OBSERVING.test(kind) && { observe: false }), ...input, ...fields };
      const call = {
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name: `browser_${kind}`, arguments: given },
      };
      const { content, isError } = (await client.send(token, 'POST', '/mcp', call)).result;
      const [{ text, data }] = content;
      if (isError) throw new Error(text);
      if (data) return Buffer.from(data, 'base64');
      if (kind === 'pdf' || kind === 'download') return client.send(token, 'GET', text.split('url: ').at(-1));
      return { text, leaseId: kind === 'open' && text.split('leaseId: ').at(-1) };
    },
    stop: client[Symbol.dispose],
  };
}

/** Builds the native program that holds the library, and gives its path. */
export async function buildLibraryDoor() {
  await run(['cargo', 'build', '--release', '--package', 'oyster-box', '--example', 'library_door']);
  const { target_directory } = JSON.parse(ask(['cargo', 'metadata', '--format-version', '1', '--no-deps']) ?? '');
  return `${target_directory}/release/examples/library_door`;
}

/** @type {(stack: Stack, program: string) => Door} */
export function libraryDoor(stack, program) {
  const child = spawn(program, { env: stack.settings, stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  /** @param {object} request */
  async function send(request) {
    child.stdin.write(`${JSON.stringify({ owner: ownerIn('library'), grants: GRANTS, request })}\n`);
    const { done, value } = await lines.next();
    if (done) throw new Error('The library door failed.');
    return JSON.parse(value);
  }
  return {
    call: (call) => send({ call }),
    keep: (leaseId, { path }) => send({ keep: { leaseId, path } }),
    usage: () => send({ usage: {} }),
    stop: () => void child.stdin.end(),
  };
}
