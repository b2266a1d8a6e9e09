// `npm start` itself, as a user meets it.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../../scripts/paths.js';
import { machineResolver } from '../../scripts/serve/dns.js';
import { NAMES } from '../../scripts/serve/settings.js';
import {
  chromiumLauncher,
  descendants,
  freePort,
  isRunning,
  kill,
  startSite,
  tempDir,
  until,
} from '../support/index.js';

function npmStart(t, settings) {
  const env = { ...process.env, PORT: '0', OYSTER_STATE_DIR: tempDir(), CHROME_PATH: chromiumLauncher(), ...settings };
  const child = spawn('npm', ['start'], { cwd: ROOT, env, detached: true });
  t.after(() => kill(-child.pid));
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  const ended = once(child, 'close').then(([code]) => ({ code, output }));
  async function ready() {
    await until(() => output.includes('Ctrl+C') || child.exitCode !== null, { timeoutMs: 600_000 });
    assert.equal(child.exitCode, null, output);
    return output;
  }
  return { pid: child.pid, folder: env.OYSTER_STATE_DIR, ended, ready };
}

/** What a shell has after it sources the state folder's file. */
function sourced(folder) {
  const script = '. ./env && echo "$OYSTER_URL $AGENT_TOKEN $MEMBER_TOKEN $ADMIN_TOKEN"';
  const [url, agent, member, admin] = execFileSync('sh', ['-c', script], { cwd: folder, encoding: 'utf8' })
    .trim()
    .split(' ');
  async function ask(token, path, body) {
    const options = {
      headers: { authorization: `Bearer ${token}` },
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
    };
    const response = await fetch(url + path, options);
    assert.equal(response.status, 200);
    return response.json();
  }
  return { url, agent, member, admin, ask };
}

async function assertStopsAll(server, signal, target) {
  const started = descendants(server.pid);
  assert.ok(
    started.some(({ command }) => command.includes('--type=renderer')),
    'a Chromium is among them',
  );
  process.kill(target, signal);
  await server.ended;
  await until(() => !started.some(({ pid }) => isRunning(pid)));
}

test('it serves with no settings, keeps its secret and its books, and a signal stops all that it started', async (t) => {
  const site = await startSite();
  t.after(site.stop);
  const settings = {
    OYSTER_STATE_DIR: join(tempDir(), "Ann's state"),
    PORT: String(await freePort()),
    OYSTER_ALLOW_PRIVATE: site.hosts.join(),
  };
  const first = npmStart(t, settings);
  const output = await first.ready();
  const { url, agent, member, admin, ask } = sourced(first.folder);
  for (const name of ['env', 'secret']) assert.equal(statSync(join(first.folder, name)).mode & 0o777, 0o600);
  assert.equal(url, `http://127.0.0.1:${settings.PORT}`);
  assert.ok(output.includes(admin) && output.includes(`${url}/console#token=${member}`));
  const { mcpServers } = JSON.parse(/^\{$[^]*^\}$/m.exec(output)[0]);
  assert.deepEqual(mcpServers['oyster-browser'], {
    type: 'http',
    url: `${url}/mcp`,
    headers: { Authorization: `Bearer ${agent}` },
  });

  const { leaseId } = await ask(agent, '/v1/call', { kind: 'open', url: site.page('Hello') });
  assert.match((await ask(agent, '/v1/call', { kind: 'snapshot', leaseId })).tree, /Hello/);
  await ask(agent, '/v1/call', { kind: 'close', leaseId });
  // This machine's resolver is asked, and knows localhost to be private.
  const denied = await fetch(`${url}/v1/call`, {
    method: 'POST',
    headers: { authorization: `Bearer ${agent}` },
    body: JSON.stringify({ kind: 'open', url: `http://localhost:${settings.PORT}/` }),
  });
  assert.equal((await denied.json()).error.reason, 'not_public');

  const twin = await npmStart(t, { OYSTER_STATE_DIR: first.folder }).ended;
  assert.match(twin.output, /Another copy is running on .*OYSTER_STATE_DIR/);
  await assertStopsAll(first, 'SIGTERM', first.pid);

  const second = npmStart(t, { ...settings, OYSTER_PROVIDER: ' Binding ' });
  await second.ready();
  const { executions } = await ask(member, '/v1/teams/local/usage');
  assert.deepEqual(
    executions.map(({ state }) => state),
    ['settled'],
  );
  await ask(agent, '/v1/call', { kind: 'open', url: site.page('Hello') });
  // As Ctrl+C does, to the whole group.
  await assertStopsAll(second, 'SIGINT', -second.pid);
});

test('each mistake stops it, with a message that says what to do', async (t) => {
  const site = await startSite();
  t.after(site.stop);
  for (const [settings, message] of [
    [{ PORT: String(site.port) }, /Port \d+ is in use.*PORT=/],
    [{ PORT: 'http' }, /PORT is "http"/],
    [{ CHROME_PATH: '/no/such/chromium' }, /CHROME_PATH is \/no\/such\/chromium/],
    [{ OYSTER_MAX_CONCURENT: '3' }, /Did you mean OYSTER_MAX_CONCURRENT\?/],
    [{ OYSTER_PROVIDER: 'firefox' }, /onbox, binding, browser-run/],
    [{ OYSTER_SECRET: 'short' }, /32 characters/],
    [{ OYSTER_STATE_DIR: join(ROOT, 'package.json') }, /Set OYSTER_STATE_DIR/],
    [{ OYSTER_MAX_CONCURRENT: 'ten' }, /OYSTER_MAX_CONCURRENT/],
    [{ OYSTER_ALLOW_PRIVATE: 'http://localhost:3000/' }, /OYSTER_ALLOW_PRIVATE/],
    [{ OYSTER_PROVIDER: 'browser-run' }, /OYSTER_ACCOUNT_ID/],
  ]) {
    const { code, output } = await npmStart(t, settings).ended;
    assert.equal(code, 1);
    assert.match(output.slice(output.lastIndexOf('\noyster-browser: ')), message, output);
  }
});

test('a signal during the build stops the build', async (t) => {
  const folder = tempDir();
  writeFileSync(join(folder, 'cargo'), '#!/bin/sh\n[ $1 = --version ] && echo cargo || sleep 600 & wait', {
    mode: 0o755,
  });
  const server = npmStart(t, { PATH: `${folder}:${process.env.PATH}` });
  const { pid } = await until(() => descendants(server.pid).find(({ command }) => command === 'sleep 600'));
  process.kill(server.pid, 'SIGTERM');
  await until(() => !isRunning(pid));
});

test('questions about a slow name share one look-up, and hold up no other name', async () => {
  const asked = [];
  const slow = Promise.withResolvers();
  const resolve = machineResolver(async (name) => {
    asked.push(name);
    return name === 'slow.test' ? slow.promise : [{ address: '::1' }];
  });
  const waiting = Promise.all([resolve('slow.test', 'A'), resolve('slow.test', 'AAAA')]);
  assert.deepEqual(await resolve('quick.test', 'AAAA'), ['::1']);
  slow.reject(Object.assign(new Error(), { code: 'ENOTFOUND' }));
  assert.deepEqual(await waiting, [undefined, undefined]);
  await resolve('quick.test', 'A');
  assert.deepEqual(asked, ['slow.test', 'quick.test', 'quick.test']);
});

test('it knows every setting that the docs name', () => {
  const documented = readFileSync(join(ROOT, 'docs/settings.md'), 'utf8').match(/\bOYSTER_[A-Z_]+/g);
  assert.deepEqual(
    documented.filter((name) => !NAMES.includes(name) && name !== 'OYSTER_URL'),
    [],
  );
});
