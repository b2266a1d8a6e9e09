// `oyster-browser mcp`: its messages, and the copy that its clients share.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning, kill, startSite, until } from '../support/index.js';
import { COMMAND, launch, overStdio, ownSettings, sourced, untilStopped } from './command.js';

const site = await startSite();
after(site.stop);
const allowing = () => ownSettings({ OYSTER_ALLOW_PRIVATE: site.hosts.join() });

async function endings({ OYSTER_STATE_DIR }) {
  const { member, ask } = sourced(OYSTER_STATE_DIR);
  return (await ask(member, '/v1/teams/local/usage')).executions.map(({ endReason }) => endReason ?? 'open').sort();
}

test('two clients that start at once share a copy and no lease, and it outlasts either and ends with both', async () => {
  const settings = allowing();
  const clients = await Promise.all([overStdio(settings), overStdio(settings)]);
  const leases = await Promise.all(clients.map((mcp, index) => mcp.open(site.page(`Page ${index}`))));
  assert.match(await clients[0].fails('snapshot', { leaseId: leases[1].leaseId }), /^LeaseNotFound/);
  const started = clients.flatMap((mcp) => mcp.processes());

  const starter = clients.findIndex((mcp) => mcp.processes().some(({ command }) => command.includes('workerd')));
  await clients[starter].client.close();
  await until(async () => (await endings(settings)).join() === 'closed,open');
  assert.match(await leases[1 - starter].call('snapshot'), new RegExp(`Page ${1 - starter}`));

  kill(clients[1 - starter].pid);
  await until(() => !started.some(({ pid }) => isRunning(pid)));
});

test('a named session finds its suspended lease again, after everything has stopped', async () => {
  const settings = allowing();
  const first = await overStdio(settings, ['--session-id', 'desk']);
  const { leaseId, call } = await first.open(site.page('Hello'));
  await call('suspend');
  await first.client.close();
  await untilStopped(settings);
  {
    await using second = await overStdio(settings, ['--session-id', 'desk']);
    await second.call('resume', { leaseId });
    assert.match(await second.call('snapshot', { leaseId }), /Hello/);
  }
  await untilStopped(settings);
});

test('a client is never given settings other than its own in silence', async (t) => {
  const settings = allowing();
  {
    await using _first = await overStdio(settings);
    for (const OYSTER_ALLOW_PRIVATE of [site.hosts[0], '']) {
      const { code, output } = await launch(t, [COMMAND, 'mcp'], { ...settings, OYSTER_ALLOW_PRIVATE }).ended;
      assert.equal(code, 1);
      assert.match(output, /has another OYSTER_ALLOW_PRIVATE. Give this one the same, or its own OYSTER_STATE_DIR/);
    }
    assert.match((await launch(t, [COMMAND], settings).ended).output, /at http.*Close the MCP clients that use it/);
    const { output } = await launch(t, [COMMAND, 'mcp', '--allow-hosts', 'https://a.test/'], settings).ended;
    assert.match(output, /oyster-browser: .*a\.test/);
  }
  await untilStopped(settings);
});

test('it uses a copy that the user started, and starts its own once that has stopped', async (t) => {
  const settings = allowing();
  const server = launch(t, [COMMAND], settings);
  await server.ready();
  {
    await using mcp = await overStdio({ ...settings, OYSTER_ALLOW_PRIVATE: '' }, ['--tools', 'open,wait,snapshot']);
    assert.equal((await mcp.client.listTools()).tools.length, 3);
    const lease = await mcp.open(site.page('Hello'));

    // The tab's queue would hold the snapshot back for five minutes.
    const signal = AbortSignal.timeout(1_000);
    await assert.rejects(lease.call('wait', { text: 'never', timeoutMs: 300_000 }, { signal }));
    assert.match(await lease.call('snapshot'), /Hello/);

    process.kill(server.pid, 'SIGTERM');
    assert.equal((await server.ended).code, 0);
    await mcp.open();
  }
  await untilStopped(settings);
});

test('a slow reader gets every answer, though the input has ended', async (t) => {
  const settings = allowing();
  const { stdin, stdout, ended } = launch(t, [COMMAND, 'mcp'], settings);
  const listing = (_, id) => JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/list' });
  stdin.end(Array.from({ length: 40 }, listing).join('\n'));
  await once(stdout, 'data');
  stdout.pause();
  await sleep(3_000);
  stdout.resume();
  assert.equal((await ended).output.trim().split('\n').map(JSON.parse).length, 40);
  await untilStopped(settings);
});

test('its output is only replies, whatever it is sent', async (t) => {
  const settings = allowing();
  const { stdin, stdout, ended } = launch(t, [COMMAND, 'mcp'], settings);
  const replies = createInterface({ input: stdout })[Symbol.asyncIterator]();
  const rpc = (fields) => JSON.stringify({ jsonrpc: '2.0', ...fields });
  const call = (params) => rpc({ id: 2, method: 'tools/call', params });
  for (const [line, expected] of [
    [`\uFEFF${rpc({ id: 1, method: 'ping' })}\r`, { id: 1, result: {} }],
    [`\n${rpc({ method: 'notifications/initialized' })}\n{"jsonrpc"`, { id: null, error: { code: -32700 } }],
    ['null', { error: { code: -32600 } }],
    ['[]', { error: { code: -32600 } }],
    [call({ name: 'browser_pdf', arguments: 'a.pdf' }), { id: 2, error: { code: -32602 } }],
    [call({ name: 'browser_upload', arguments: { files: [null, 1] } }), { id: 2, result: { isError: true } }],
    [call({ name: 'browser_open', arguments: { url: 'a'.repeat(2 << 20) } }), { id: 2, result: { isError: true } }],
  ]) {
    stdin.write(`${line}\n`);
    assert.partialDeepStrictEqual(JSON.parse((await replies.next()).value), expected, line.slice(0, 100));
  }
  stdin.end(rpc({ id: 3, method: 'ping' }));
  assert.equal(JSON.parse((await replies.next()).value).id, 3);
  assert.equal((await ended).code, 0);
  await untilStopped(settings);
});
