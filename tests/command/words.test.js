// `--help`, `token` and `doctor`, and what the command says of each mistake.
import assert from 'node:assert/strict';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { ROOT } from '../../scripts/paths.js';
import { descendants, isRunning, kill, startSite, tempDir, until } from '../support/index.js';
import { COMMAND, launch, ownSettings, sourced } from './command.js';

const site = await startSite();
after(site.stop);
const run = (t, words, settings) => launch(t, [COMMAND, ...words], ownSettings(settings)).ended;

function program(script) {
  const path = join(tempDir(), 'program');
  writeFileSync(path, `#!/bin/sh\n${script}`, { mode: 0o755 });
  return path;
}

async function assertRefused(t, words, settings, message) {
  const { code, output } = await run(t, words, settings);
  assert.equal(code, 1, output);
  assert.match(output, message);
  assert.doesNotMatch(output, /^\s+at /m, 'it shows no stack');
}

test('--help names every command, and a page of settings that exists', async (t) => {
  const { code, output } = await run(t, ['--help']);
  assert.equal(code, 0);
  for (const word of ['serve', 'mcp', 'token', 'doctor']) assert.match(output, new RegExp(`^  ${word} `, 'm'));
  assert.ok(existsSync(/The rest are in (.+)/.exec(output)[1]));
});

test('tokens made before it serves are good, for what they say', async (t) => {
  const settings = ownSettings();
  const token = async (...words) => (await run(t, ['token', ...words], settings)).output.trim();
  const [reader, member, admin] = await Promise.all([
    token('--team-id', 'acme', '--tools', 'status, links', '--days', '0.5'),
    token('member', '--team-id', 'acme'),
    token('admin'),
  ]);
  const { exp } = JSON.parse(Buffer.from(reader.split('.')[1], 'base64url'));
  assert.equal(Math.round((exp - Date.now() / 1000) / 3600), 12);

  const server = launch(t, [COMMAND, 'serve'], settings);
  await server.ready();
  const { send } = sourced(settings.OYSTER_STATE_DIR);
  const answers = await Promise.all([
    send(reader, '/v1/call', { kind: 'status' }),
    send(reader, '/v1/call', { kind: 'open' }),
    send(member, '/v1/teams/acme/usage'),
    send(member, '/v1/teams/local/usage'),
    send(admin, '/v1/counters'),
  ]);
  assert.deepEqual(
    answers.map(({ status }) => status),
    [200, 403, 200, 403, 200],
  );

  const started = descendants(server.pid);
  kill(server.pid);
  await until(() => !started.some(({ pid }) => isRunning(pid)));
});

test('beside a running copy, a second is refused, doctor passes, and token needs its secret', async (t) => {
  const settings = ownSettings({ OYSTER_SECRET: 's'.repeat(32), OYSTER_PAUSED: 'true' });
  await launch(t, [COMMAND], settings).ready();
  const { url, ask } = sourced(settings.OYSTER_STATE_DIR);
  await assertRefused(t, [], settings, /Another copy is running on .*, at http.*Stop it, or .*OYSTER_STATE_DIR/);

  const { code, output } = await run(t, ['doctor'], settings);
  assert.equal(code, 0, output);
  assert.ok(output.includes(`a copy is serving at ${url}`) && output.includes('took a screenshot'), output);

  await assertRefused(t, ['token'], { ...settings, OYSTER_SECRET: '' }, /was given an OYSTER_SECRET/);
  await ask((await run(t, ['token', 'admin'], settings)).output.trim(), '/v1/counters');
});

test('doctor tells of every fault at once', async (t) => {
  const faults = { PORT: String(site.port), CHROME_PATH: '/no/chromium', OYSTER_BOX_PATH: '/no/box' };
  await assertRefused(t, ['doctor'], faults, /^FAIL +Port.*\nok +Worker.*\nFAIL +Chromium.*\nFAIL +Box/m);
  await assertRefused(t, ['doctor'], { OYSTER_IDLE_TIMEOUT_MS: '5m' }, /^FAIL +Trial: OYSTER_IDLE_TIMEOUT_MS/m);
});

test('each mistake in a setting stops it, with a message that says what to do', async (t) => {
  for (const [settings, message] of [
    [{ PORT: String(site.port) }, /Port \d+ is in use. Set PORT/],
    [{ PORT: 'http' }, /PORT is "http"/],
    [{ CHROME_PATH: '/no/such/chromium' }, /CHROME_PATH is \/no\/such\/chromium/],
    [{ CHROME_PATH: program('exit 3') }, /The box did not start:[^]*CHROME_PATH/],
    [{ OYSTER_BOX_PATH: program('exit 126') }, /The box cannot run here[^]*cargo install/],
    [{ OYSTER_MAX_CONCURENT: '3' }, /Did you mean OYSTER_MAX_CONCURRENT\?/],
    [{ OYSTR_PAUSED: 'true' }, /Did you mean OYSTER_PAUSED\?/],
    [{ oyster_paused: 'true' }, /Did you mean OYSTER_PAUSED\?/],
    [{ OYSTER_PORT: '9000' }, /Did you mean PORT\?/],
    [{ OYSTER_PROVIDER: 'firefox' }, /onbox, binding, browser-run/],
    [{ OYSTER_SECRET: 'short' }, /32 characters/],
    [{ OYSTER_STATE_DIR: join(ROOT, 'package.json') }, /Set OYSTER_STATE_DIR/],
    [{ OYSTER_MAX_CONCURRENT: 'ten' }, /OYSTER_MAX_CONCURRENT is "ten"/],
    [{ OYSTER_ALLOW_PRIVATE: 'http://localhost:3000/' }, /OYSTER_ALLOW_PRIVATE/],
    [{ OYSTER_PROVIDER: 'browser-run' }, /OYSTER_ACCOUNT_ID/],
  ]) {
    await assertRefused(t, [], settings, message);
  }
  await assertRefused(
    t,
    ['mcp'],
    { OYSTER_MAX_CONCURRENT: 'ten' },
    /^\noyster-browser: OYSTER_MAX_CONCURRENT is "ten"/,
  );
});

const hasChromiumOffPath =
  process.platform === 'darwin' || ['/opt/google/chrome', '/snap/bin/chromium'].some(existsSync);

test('with no Chromium, it says how to install one', { skip: hasChromiumOffPath }, async (t) => {
  const PATH = tempDir();
  symlinkSync(process.execPath, join(PATH, 'node'));
  for (const words of [[], ['mcp'], ['doctor']]) {
    await assertRefused(t, words, { PATH, CHROME_PATH: '' }, /No Chromium was found[^]*apt-get install chromium/);
  }
});

test('each mistake in its words is named', async (t) => {
  for (const [words, message] of [
    [['docter'], /unknown command 'docter'.*doctor/],
    [['--port', '9000'], /unknown option '--port'[^]*PORT=/],
    [['token', 'root'], /agent, member, admin/],
    [['token', '--days', 'soon'], /number above 0/],
    [['token', 'admin', '--team-id', 'acme'], /admin has no teamId/],
    [['mcp', '--secret', 'bank'], /Did you mean --secrets/],
    [['mcp', '/no/such/folder'], /"\/no\/such\/folder" is not a folder/],
    [['mcp', ''], /"" is not a folder/],
  ]) {
    await assertRefused(t, words, {}, message);
  }
});
