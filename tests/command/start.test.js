// `npm start` itself, as a user meets it.
import assert from 'node:assert/strict';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT } from '../../scripts/paths.js';
import { machineResolver } from '../../scripts/serve/dns.js';
import { NAMES } from '../../scripts/serve/settings.js';
import { descendants, freePort, isRunning, startSite, tempDir, until } from '../support/index.js';
import { launch, ownSettings, sourced } from './command.js';

const npmStart = (t, settings) => launch(t, ['npm', 'start'], ownSettings(settings));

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
  const { url, agent, member, admin, ask } = sourced(settings.OYSTER_STATE_DIR);
  for (const name of ['env', 'secret'])
    assert.equal(statSync(join(settings.OYSTER_STATE_DIR, name)).mode & 0o777, 0o600);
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

  const twin = await npmStart(t, { OYSTER_STATE_DIR: settings.OYSTER_STATE_DIR }).ended;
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

test("the README's commands work as written", async (t) => {
  const folder = tempDir();
  const DEMO_PORT = String(await freePort());
  await launch(
    t,
    ['npm', 'run', 'demo'],
    ownSettings({ DEMO_PORT, OYSTER_STATE_DIR: join(folder, '.oyster') }),
  ).ready();
  const [, [, script]] = readFileSync(join(ROOT, 'README.md'), 'utf8').matchAll(/```sh\n([^]*?)```/g);
  const { code, output } = await launch(t, ['bash', '-ec', script.replace('8790', DEMO_PORT)], {}, { cwd: folder })
    .ended;
  assert.equal(code, 0, output);
  assert.match(output, /textbox \\"Town[^]*High water at Oban[^]*"closed":true[^]*"state":"settled"/);
  assert.doesNotMatch(output, /"error"/);
  assert.match(readFileSync(join(folder, 'page.png'), 'latin1'), /^.PNG/);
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
