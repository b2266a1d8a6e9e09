// The box as a program: starting, ending, and looking after Chromium.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { after, describe, test } from 'node:test';
import WebSocket from 'ws';
import { OFFLINE } from '../../scripts/build/commands.js';
import { BOX_PROGRAM } from '../../scripts/paths.js';
import { chromiumLauncher, descendants, kill, processes, startSite, tempDir, until } from '../support/index.js';
import { AUTHORIZATION, KEY, runBox } from './box.js';

const site = await startSite();
const box = await runBox({ OYSTER_ALLOW_PRIVATE: site.hosts.join() });
after(() => (site.stop(), box.stop()));

const ON_LINUX = { skip: process.platform !== 'linux' };

function launch(settings, [program, ...args] = [BOX_PROGRAM]) {
  const own = { CHROME_PATH: chromiumLauncher(), OYSTER_BOX_KEY: KEY, OYSTER_BOX_LISTEN: '127.0.0.1:0' };
  return spawn(program, args, { env: { PATH: process.env.PATH, ...own, ...settings } });
}

/** The TCP ports on which a process listens. */
function listeningPorts(pid) {
  const held = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      return [];
    }
  });
  return ['tcp', 'tcp6']
    .flatMap((table) => readFileSync(`/proc/${pid}/net/${table}`, 'utf8').trim().split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === '0A' && held.includes(`socket:[${fields[9]}]`))
    .map((fields) => parseInt(fields[1].split(':')[1], 16));
}

test('a bad setting is named, and nothing starts', async () => {
  const broken = join(tempDir(), 'broken');
  writeFileSync(broken, '#!/bin/sh\necho "libnss3.so is missing" >&2\n', { mode: 0o755 });
  const leaky = join(tempDir(), 'leaky');
  const overrides = '--webrtc-ip-handling-policy=default --force-webrtc-ip-handling-policy=default';
  writeFileSync(leaky, `#!/bin/sh\nexec '${chromiumLauncher()}' "$@" ${overrides}\n`, { mode: 0o755 });
  // With only loopback, WebRTC never tries.
  const hasNetwork = Object.values(networkInterfaces())
    .flat()
    .some(({ internal }) => !internal);
  for (const [settings, cause] of [
    [{ OYSTER_BOX_KEY: '' }, /OYSTER_BOX_KEY/],
    [{ OYSTER_BOX_KEY: 'short' }, /16 characters/],
    [{ CHROME_PATH: '/no/such/chromium' }, /CHROME_PATH/],
    [{ CHROME_PATH: broken }, /did not start[^]*libnss3.so is missing/],
    ...(hasNetwork ? [[{ CHROME_PATH: leaky }, /lets WebRTC go round the proxy/]] : []),
    [{ OYSTER_BOX_LISTEN: new URL(box.url).host }, /OYSTER_BOX_LISTEN/],
    [{ OYSTER_ALLOW_PRIVATE: 'localhost' }, /OYSTER_ALLOW_PRIVATE.*localhost:3000/],
    [{ OYSTER_BOX_FORBID: '8787' }, /OYSTER_BOX_FORBID/],
    [{ OYSTER_BOX_HEADED: 'maybe' }, /OYSTER_BOX_HEADED must be true or false/],
    [{ OYSTER_BOX_FORBID: 'worker.test:8787' }, /write the address of worker.test/],
    [{ OYSTER_DOH_URL: 'dns.test' }, /OYSTER_DOH_URL/],
    [{ OYSTER_UPSTREAM_PROXY: 'ftp://me:hunter2@proxy.test' }, /OYSTER_UPSTREAM_PROXY/],
  ]) {
    const child = launch(settings);
    const [said, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    assert.match(said, cause);
    assert.doesNotMatch(said, /hunter2/);
    assert.equal(code, 1);
  }
});

const canGoOffline = spawnSync(OFFLINE[0], [...OFFLINE.slice(1), 'true']).status === 0;

test('it starts on a machine that has only loopback', { skip: !canGoOffline }, async () => {
  const child = launch({}, [...OFFLINE, BOX_PROGRAM]);
  const exited = once(child, 'exit');
  const [first] = await Promise.race([once(child.stdout, 'data'), exited]);
  child.stdin.end();
  await exited;
  assert.match(String(first), /listening/);
});

for (const [ending, end] of Object.entries({
  SIGTERM: (child) => child.kill('SIGTERM'),
  SIGKILL: (child) => child.kill('SIGKILL'),
  'its parent going away': (child) => child.stdin.end(),
})) {
  test(`after ${ending}, even a frozen Chromium is gone, and so are its files`, async () => {
    const TMPDIR = tempDir();
    const child = launch({ TMPDIR });
    await once(child.stdout, 'data');
    const family = descendants(child.pid);
    process.kill(family.find(({ command }) => command.includes('--remote-debugging-pipe')).pid, 'SIGSTOP');
    assert.notDeepEqual(readdirSync(TMPDIR), []);
    end(child);
    await once(child, 'exit');
    const isOurs = ({ pid, command }) => command.includes(TMPDIR) || family.some((member) => member.pid === pid);
    await until(() => !processes().some(isOurs) && readdirSync(TMPDIR).length === 0);
  });
}

test('Chromium listens on no port, and is not told the key', ON_LINUX, () => {
  const { pid } = box.chromium();
  assert.deepEqual(listeningPorts(pid), []);
  assert.ok(!readFileSync(`/proc/${pid}/environ`, 'latin1').includes(KEY));
});

test('Chromium has no network process, whose restart would lose the proxies of all contexts', async () => {
  await using lease = await box.openPage();
  await lease.page.goto(site.page('<title>Loaded</title>'));
  assert.doesNotMatch(
    box
      .family()
      .map(({ command }) => command)
      .join(),
    /network\.mojom\.NetworkService/,
  );
});

test("a proxy port grants its lease's policy, and a spare context's grants nothing", ON_LINUX, async () => {
  const proxies = () => listeningPorts(box.pid).filter((port) => port !== Number(new URL(box.url).port));
  async function grants(port) {
    const socket = connect(port, '127.0.0.1');
    socket.write(Buffer.from([5, 1, 0, 5, 1, 0, 3, 9, ...Buffer.from('127.0.0.1'), site.port >> 8, site.port & 255]));
    const bytes = [];
    for await (const chunk of socket) if (bytes.push(...chunk) >= 4) break;
    return bytes[3] === 0;
  }
  const granting = async () => (await Promise.all(proxies().map(grants))).filter(Boolean).length;
  await until(() => proxies().length === 2);
  assert.equal(await granting(), 0);
  const lease = await box.open();
  assert.equal(await granting(), 1);
  await lease.setRules({ deny: ['127.0.0.1'] });
  assert.equal(await granting(), 0);
  await lease.close();
  await until(() => proxies().length === 2);
});

test('a context serves one lease, and closing stops its pages', async () => {
  const hung = Promise.withResolvers();
  const endless = site.page((_, response) => response.on('close', hung.resolve).write('never done'));
  const page = site.page(`<script>document.title = localStorage.seen; localStorage.seen = 1</script>`);
  const listed = async () => (await box.request('GET', '/devtools/session')).json.map(({ sessionId }) => sessionId);
  const contexts = new Set();
  for (let round = 0; round < 4; round++) {
    const lease = await box.openPage();
    await lease.page.goto(page);
    assert.equal(await lease.page.evaluate('document.title'), 'undefined');
    await lease.page.evaluate(`fetch('${endless}').then(() => {})`);
    contexts.add((await lease.browser.send('Target.getTargets')).targetInfos[0].browserContextId);
    assert.deepEqual(await listed(), [lease.path.split('/').at(-1)]);
    assert.deepEqual(await lease.close(), { status: 200, json: { status: 'closed' } });
    assert.equal((await lease.close()).status, 404);
    await assert.rejects(lease.connect(), /404/);
  }
  await hung.promise;
  assert.equal(contexts.size, 4);
  assert.deepEqual(await listed(), []);
});

test('a lease that nobody uses expires, and one in use does not', async () => {
  await using busy = await box.open({}, 4000);
  const browser = await busy.connect();
  const idle = await box.open({}, 4000);
  await until(async () => (await browser.send('Browser.getVersion')) && !(await idle.exists()));
  assert.ok(await busy.exists());
});

test("when Chromium dies its leases end, and the next one gets a new Chromium's page", async () => {
  const lease = await box.openPage();
  const waiting = assert.rejects(lease.page.evaluate('new Promise(() => {})'), /closed/);
  const before = box.family();
  kill(box.chromium().pid);
  await waiting;
  assert.equal(await lease.exists(), false);
  await using next = await box.openPage();
  await next.page.goto(site.page('<title>Again</title>'));
  assert.equal(await next.page.evaluate('document.title'), 'Again');
  assert.deepEqual(JSON.parse(box.logs.at(-1)), { event: 'chromium_lost', cause: 'exited', leases: 1 });
  await until(() => !processes().some(({ pid }) => before.some((old) => old.pid === pid)));
});

// Each waits out a limit of 30 s, so they wait together.
describe('silence', { concurrency: true }, () => {
  test('a frozen Chromium is replaced', async () => {
    await using own = await runBox();
    const lease = await own.open();
    process.kill(own.chromium().pid, 'SIGSTOP');
    await until(() => own.logs.some((line) => line.includes('unresponsive')), { timeoutMs: 120_000 });
    assert.equal(await lease.exists(), false);
    await using next = await own.openPage();
    assert.equal(await next.page.evaluate('1 + 1'), 2);
  });

  test('a socket whose peer has vanished is closed, and an idle one is not', async () => {
    await using lease = await box.openPage();
    await once(new WebSocket(lease.endpoint, { headers: AUTHORIZATION, autoPong: false }), 'close');
    assert.equal(await lease.page.evaluate('1 + 1'), 2);
  });
});
