// Runs the command as a user does: from a shell, or from an MCP client's settings.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { ROOT } from '../../scripts/paths.js';
import { State } from '../../scripts/serve/state.js';
import { chromiumLauncher, descendants, kill, tempDir, until } from '../support/index.js';

export const COMMAND = join(ROOT, 'scripts/command/oyster-browser.js');

/** A state folder and a port of its own, and a Chromium that reaches only loopback. */
export const ownSettings = (more) => ({
  PORT: '0',
  OYSTER_STATE_DIR: tempDir(),
  CHROME_PATH: chromiumLauncher(),
  ...more,
});

export function launch(t, [program, ...words], settings, options) {
  const child = spawn(program, words, { cwd: ROOT, env: { ...process.env, ...settings }, detached: true, ...options });
  t.after(() => kill(-child.pid));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const ended = once(child, 'close').then(([code]) => ({ code, output }));
  async function ready() {
    await until(() => output.includes('Ctrl+C') || child.exitCode !== null, { timeoutMs: 600_000 });
    assert.equal(child.exitCode, null, output);
    return output;
  }
  return { pid: child.pid, stdin: child.stdin, stdout: child.stdout, ended, ready };
}

/** What a shell has after it sources the state folder's file. */
export function sourced(folder) {
  const script = '. ./env && echo "$OYSTER_URL $AGENT_TOKEN $MEMBER_TOKEN $ADMIN_TOKEN"';
  const [url, agent, member, admin] = execFileSync('sh', ['-c', script], { cwd: folder, encoding: 'utf8' })
    .trim()
    .split(' ');
  const send = (token, path, body, method = body ? 'POST' : 'GET') =>
    fetch(url + path, { method, headers: { authorization: `Bearer ${token}` }, body: JSON.stringify(body) });
  async function ask(...request) {
    const response = await send(...request);
    const text = await response.text();
    assert.ok(response.ok, text);
    return text && JSON.parse(text);
  }
  return { url, agent, member, admin, send, ask };
}

/** The official client, on `oyster-browser mcp`. */
export async function overStdio(settings, words = [], { command = COMMAND, mode = 'legacy' } = {}) {
  const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
  const transport = new StdioClientTransport({ command, args: ['mcp', ...words], env: settings, cwd: tempDir() });
  await client.connect(transport);
  const answer = (kind, fields, options) => client.callTool({ name: `browser_${kind}`, arguments: fields }, options);
  async function textOf(isError, ...request) {
    const result = await answer(...request);
    assert.equal(result.isError ?? false, isError, result.content[0].text);
    return result.content[0].text;
  }
  const call = (...request) => textOf(false, ...request);
  const fails = (...request) => textOf(true, ...request);
  async function open(url, fields) {
    const page = await call('open', { url, ...fields });
    const leaseId = /^leaseId: (\S+)/m.exec(page)[1];
    const onLease = (send) => (kind, more, options) => send(kind, { leaseId, ...more }, options);
    return { page, leaseId, call: onLease(call), fails: onLease(fails) };
  }
  const processes = () => descendants(transport.pid);
  return {
    client,
    pid: transport.pid,
    processes,
    answer,
    call,
    fails,
    open,
    [Symbol.asyncDispose]: () => client.close(),
  };
}

export const untilStopped = ({ OYSTER_STATE_DIR }, state = new State(OYSTER_STATE_DIR)) =>
  until(() => !state.isTaken());

/** The ref that a snapshot gives a thing, such as `button "Save"`. */
export function refOf(text, thing) {
  const line = text.split('\n').find((candidate) => candidate.includes(thing));
  assert.ok(line, `${thing} is not in:\n${text}`);
  return /\[(\w+)\]/.exec(line.slice(line.indexOf(thing)))[1];
}
