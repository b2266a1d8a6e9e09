// What a lease's socket on the box can see and do.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import WebSocket from 'ws';
import { connectCdp, startChromium, startSite, tempDir, until } from '../support/index.js';
import { AUTHORIZATION, KEY, runBox } from './box.js';

const site = await startSite();
const home = tempDir();
const box = await runBox({ OYSTER_ALLOW_PRIVATE: site.hosts.join(), HOME: home, TMPDIR: home });
after(() => (site.stop(), box.stop()));

const AUTO_ATTACH = { autoAttach: true, waitForDebuggerOnStart: true, flatten: true };
const blank = site.page('<input autofocus>');
const otherSite = (url) => site.crossSite(url, 'localhost');

async function rawSocket(lease) {
  const socket = new WebSocket(lease.endpoint, { headers: AUTHORIZATION });
  await once(socket, 'open');
  const ask = async (text) => (socket.send(text), JSON.parse((await once(socket, 'message'))[0]));
  return { socket, ask };
}

test('every route needs the key', async () => {
  await using lease = await box.open();
  for (const authorization of ['', 'Bearer ', `Bearer ${KEY}x`, `Bearer ${KEY.slice(0, -1)}`, KEY]) {
    for (const [method, path] of [
      ['POST', '/devtools/browser'],
      ['DELETE', lease.path],
      ['PUT', `${lease.path}/rules`],
      ['GET', '/json/version'],
    ]) {
      assert.equal((await box.request(method, path, undefined, { authorization })).status, 401);
    }
    await assert.rejects(connectCdp(lease.endpoint, { authorization }), /401/);
  }
  assert.ok(await lease.exists());
});

test('bad requests are refused with their cause', async () => {
  await using lease = await box.open();
  for (const [method, path, body, status, cause] of [
    ['POST', '/devtools/browser?keep_alive=soon', {}, 400, /keep_alive/],
    ['POST', '/devtools/browser?keep_alive=1200001', {}, 400, /keep_alive/],
    ['POST', '/devtools/browser', { guardrails: {} }, 400, /unknown field `guardrails`/],
    ['POST', '/devtools/browser', { rules: { allowHosts: ['a.test'] } }, 400, /unknown field `allowHosts`/],
    ['POST', '/devtools/browser', { rules: { deny: ['https://a.test/'] } }, 400, /write "a.test"/],
    ['PUT', `${lease.path}/rules`, '', 400, /must hold the rules/],
    ['GET', lease.path, undefined, 400, /upgrade/i],
    ['DELETE', '/devtools/browser/made-up', undefined, 404, /no such session/],
  ]) {
    const answer = await box.request(method, path, body);
    assert.equal(answer.status, status, path);
    assert.match(answer.json.errors[0].message, cause);
  }
});

test('a malformed command is answered, and the socket goes on', async () => {
  await using lease = await box.open();
  const { ask } = await rawSocket(lease);
  for (const text of [
    '',
    '[]',
    '{"id":-1,"method":"Browser.getVersion"}',
    '{"id":1,"method":"Browser.getVersion","method":"Browser.crash"}',
    '{"id":1,"method":"Browser.getVersion"}\0{"id":2,"method":"Browser.crash"}',
    '{"id":1,"method":"Target.createTarget","params":[]}',
  ]) {
    assert.ok((await ask(text)).error, text);
  }
  assert.match((await ask('{"id":7,"method":"Browser.getVersion"}')).result.product, /Chrome/);
});

test('a lease starts with one blank page, and hears only of its own targets', async () => {
  await using mine = await box.open();
  const browser = await mine.connect();
  const [created, attached] = ['Target.targetCreated', 'Target.attachedToTarget'].map(browser.record);
  await browser.send('Target.setDiscoverTargets', { discover: true });
  await browser.send('Target.setAutoAttach', AUTO_ATTACH);
  await using theirs = await box.openPage();
  await theirs.browser.send('Target.createTarget', { url: blank });
  const { targetInfos } = await browser.send('Target.getTargets');
  assert.deepEqual(
    targetInfos.map(({ type, url }) => [type, url]),
    [['page', 'about:blank']],
  );
  const { targetId } = await browser.send('Target.createTarget', { url: 'about:blank' });
  for (const events of [created, attached]) {
    assert.deepEqual(
      events.map(({ targetInfo }) => targetInfo.targetId),
      [targetInfos[0].targetId, targetId],
    );
  }
  assert.equal(attached[1].waitingForDebugger, true);
});

test("another lease's ids are as good as made up, on the browser and on a page", async () => {
  await using mine = await box.openPage();
  await using theirs = await box.openPage();
  const { targetId, sessionId } = theirs.page;
  const { browserContextId } = (await theirs.browser.send('Target.getTargetInfo', { targetId })).targetInfo;
  for (const { send } of [mine.browser, mine.page]) {
    for (const verb of ['attachToTarget', 'closeTarget', 'activateTarget', 'getTargetInfo']) {
      await assert.rejects(send(`Target.${verb}`, { targetId, flatten: true }), /No target with given id/);
    }
    for (const method of ['Storage.getCookies', 'Storage.clearCookies', 'Target.createTarget']) {
      await assert.rejects(send(method, { browserContextId }), /Failed to find browser context/);
    }
    await assert.rejects(send('Target.detachFromTarget', { sessionId }), /Session with given id not found/);
    assert.equal((await send('Target.getTargets')).targetInfos.length, 1);
  }
  await assert.rejects(mine.browser.send('Runtime.evaluate', { expression: '1' }, sessionId), /not found/);
  assert.equal(await theirs.page.evaluate('1 + 1'), 2);
});

test("commands that reach the whole browser or the host's files are refused", async () => {
  await using lease = await box.openPage();
  const file = join(tempDir(), 'private.txt');
  writeFileSync(file, 'private');
  for (const [method, params] of [
    ['Target.createBrowserContext', {}],
    ['Target.attachToBrowserTarget', {}],
    ['Target.exposeDevToolsProtocol', { targetId: lease.page.targetId }],
    ['Target.attachToTarget', { targetId: lease.page.targetId }],
    ['Target.setAutoAttach', { ...AUTO_ATTACH, flatten: false }],
    ['Target.sendMessageToTarget', { message: '{}' }],
    ['Browser.crash', {}],
    ['Browser.setPermission', { permission: { name: 'clipboard-read' }, setting: 'granted' }],
    ['Browser.grantPermissions', { permissions: ['geolocation', 'clipboardReadWrite'] }],
    ['Tracing.start', {}],
    ['SystemInfo.getProcessInfo', {}],
    ['Extensions.loadUnpacked', { path: file }],
    ['Page.setDownloadBehavior', { behavior: 'allow', downloadPath: home }],
    ['DOM.setFileInputFiles', { files: [file], nodeId: 1 }],
    ['Input.dispatchDragEvent', { type: 'drop', x: 1, y: 1, data: { items: [], files: [file] } }],
    ...[`file://${file}`, ` FILE:${file}`, file, 'chrome://version', 'about:version', `view-source:${blank}`].flatMap(
      (url) => ['Page.navigate', 'Target.createTarget'].map((verb) => [verb, { url }]),
    ),
  ]) {
    for (const { send } of [lease.browser, lease.page]) await assert.rejects(send(method, params), /The box/, method);
  }
  await assert.rejects(lease.browser.send('Fetch.enable'), /The box/);
});

test('cookies are those of the lease', async () => {
  await using mine = await box.openPage();
  await using theirs = await box.openPage();
  await mine.browser.send('Storage.setCookies', { cookies: [{ name: 'who', value: 'me', url: blank }] });
  await Promise.all([mine, theirs].map(({ page }) => page.goto(blank)));
  assert.deepEqual(await Promise.all([mine, theirs].map(({ page }) => page.evaluate('document.cookie'))), [
    'who=me',
    '',
  ]);
  assert.equal((await mine.browser.send('Storage.getCookies')).cookies.length, 1);
  assert.deepEqual((await theirs.page.send('Storage.getCookies')).cookies, []);
});

/** One page selects and copies a secret. Gives the ways of pasting by which the other gets it. */
async function pasteAcross(source, target) {
  const key = (page, fields) => page.send('Input.dispatchKeyEvent', { type: 'keyDown', ...fields });
  await source.goto(site.page('<input value="their secret">'));
  await source.evaluate(`document.querySelector('input').focus()`);
  for (const letter of 'AC') await key(source, { modifiers: 2, windowsVirtualKeyCode: letter.charCodeAt(0) });

  await target.goto(
    site.page(`<textarea style="position: fixed; inset: 0"></textarea><script>
      pasted = '';
      onpaste = (event) => (pasted += event.clipboardData.getData('text'));
      onkeydown = ({ keyCode }) => keyCode !== 9; // Tab would take the focus away.
    </script>`),
  );
  const keys = (presses) => () => Promise.allSettled(presses.map((press) => key(target, press)));
  const ways = {
    // Every key, so that a shortcut which a later Chromium adds is found here.
    shortcuts: keys(
      [0, 1, 2, 4, 8, 10].flatMap((modifiers) =>
        Array.from({ length: 256 }, (_, windowsVirtualKeyCode) => ({ modifiers, windowsVirtualKeyCode })),
      ),
    ),
    commands: keys(['paste', 'PasteAndMatchStyle', 'pasteGlobalSelection'].map((name) => ({ commands: [name] }))),
    names: keys([
      { key: 'Paste' },
      { modifiers: 2, key: 'v', code: 'KeyV' },
      { modifiers: 2, windowsVirtualKeyCode: 342 },
    ]),
    script: () =>
      target.evaluate(`document.execCommand('paste');
        navigator.permissions.query({ name: 'clipboard-read' })
          .then(({ state }) => state === 'granted' && navigator.clipboard.readText()).then((text) => (pasted += text))`),
    async middleButton() {
      for (const type of ['mousePressed', 'mouseReleased']) {
        await target.send('Input.dispatchMouseEvent', { type, x: 20, y: 20, button: 'middle', clickCount: 1 });
      }
    },
  };
  const leaks = [];
  for (const [name, paste] of Object.entries(ways)) {
    await target.evaluate(`field = document.querySelector('textarea'); field.focus(); pasted = field.value = ''`);
    await paste();
    if (/secret/.test(await target.evaluate('pasted + field.value'))) leaks.push(name);
  }
  return leaks;
}

test("nothing pastes another lease's copy or selection, as it would in a bare Chromium", async (t) => {
  await using theirs = await box.openPage();
  await using mine = await box.openPage();
  assert.deepEqual(await pasteAcross(theirs.page, mine.page), []);
  assert.match(await mine.page.evaluate('navigator.clipboard.readText().catch(String)'), /NotAllowedError/);

  const chromium = await startChromium();
  t.after(() => chromium.stop());
  const bare = await connectCdp(chromium.endpoint);
  assert.deepEqual(await pasteAcross(await bare.newPage(), await bare.newPage()), [
    'shortcuts',
    'commands',
    'names',
    'middleButton',
  ]);
});

test('a first page is blank, and has a mouse', async () => {
  await using lease = await box.openPage();
  assert.equal(await lease.page.evaluate('document.documentElement.innerHTML'), '<head></head><body></body>');
  assert.ok(await lease.page.evaluate(`matchMedia('(hover: hover) and (pointer: fine)').matches`));
});

test('a download is told to its own lease alone, and never reaches the disk', async () => {
  await using mine = await box.openPage();
  await using theirs = await box.openPage();
  const [begun, ended, overheard] = [
    mine.browser.record('Browser.downloadWillBegin'),
    mine.browser.record('Browser.downloadProgress'),
    theirs.browser.record('Browser.downloadWillBegin'),
  ];
  for (const { browser } of [mine, theirs]) {
    await browser.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: home, eventsEnabled: true });
  }
  const [top, framed] = ['top', 'framed'].map((name) =>
    site.page((_, response) =>
      response.writeHead(200, { 'content-disposition': `attachment; filename=${name}.download.txt` }).end('bytes'),
    ),
  );
  await mine.page.send('Page.enable');
  await mine.page.goto(site.page(`<iframe src="${framed}"></iframe>`));
  await mine.page.send('Page.navigate', { url: top });
  await until(() => new Set(ended.filter(({ state }) => state === 'canceled').map(({ guid }) => guid)).size === 2);
  assert.deepEqual(begun.map(({ url }) => url).toSorted(), [top, framed].toSorted());
  await theirs.browser.send('Browser.getVersion');
  assert.deepEqual(overheard, []);
  assert.deepEqual(
    readdirSync(home, { recursive: true }).filter((path) => /download\.txt|crdownload/.test(path)),
    [],
  );
});

test("a cross-site frame's session belongs to the socket that attached its page", async () => {
  await using lease = await box.openPage();
  const attached = lease.browser.record('Target.attachedToTarget');
  await lease.page.send('Target.setAutoAttach', { ...AUTO_ATTACH, waitForDebuggerOnStart: false });
  await lease.page.goto(site.page(`<iframe src="${otherSite(blank)}"></iframe>`));
  const { sessionId } = await until(() => attached.find(({ targetInfo }) => targetInfo.type === 'iframe'));
  assert.equal(await lease.browser.pageOn(sessionId).evaluate('location.hostname'), 'localhost');
  await assert.rejects((await lease.connect()).pageOn(sessionId).evaluate('1'), /not found/);
  await lease.browser.send('Target.detachFromTarget', { sessionId: lease.page.sessionId });
  await until(() => assert.rejects(lease.browser.pageOn(sessionId).evaluate('1'), /not found/).then(() => true));
});

test('two sockets share a lease, and when one drops all that it paused runs on', async () => {
  await using lease = await box.openPage();
  await lease.page.goto(blank);
  const holder = await lease.connect();
  const [attached, paused] = ['Target.attachedToTarget', 'Fetch.requestPaused'].map(holder.record);
  await holder.send('Target.setAutoAttach', AUTO_ATTACH);
  const page = holder.pageOn(attached[0].sessionId);
  await page.send('Target.setAutoAttach', AUTO_ATTACH);
  await page.send('Fetch.enable', { patterns: [{ urlPattern: '*/ran/request' }] });
  const worker = site.route('/paused.js', `fetch('/ran/worker')`);
  const popup = site.page(`<script>fetch('/ran/popup')</script>`);
  await lease.page.evaluate(`fetch('/ran/request'); new Worker('${worker}'); 0`);
  await until(() => attached.length === 2 && paused.length === 1);
  const opened = lease.page.evaluate(`!!open('${popup}')`);
  await until(() => attached.length === 3);
  const ran = () => site.requests.filter(({ path }) => path.startsWith('/ran/')).length;
  assert.equal(ran(), 0);
  holder.close();
  await until(() => ran() === 3);
  assert.equal(await opened, true);
});

test('a popup or a worker runs when no socket asked to pause it', async () => {
  await using lease = await box.openPage();
  const worker = site.route('/free.js', `fetch('/free/worker')`);
  const popup = site.page(`<script>fetch('/free/popup'); new SharedWorker('${worker}')</script>`);
  await lease.page.goto(blank);
  await lease.page.evaluate(`!!open('${popup}')`);
  await until(() => site.hits('/free/popup').length && site.hits('/free/worker').length);
});

test('an answer that would break the socket becomes an error', async () => {
  await using lease = await box.openPage();
  await assert.rejects(lease.page.evaluate(`'x'.repeat(32 << 20)`), /larger than/);
  assert.equal((await lease.page.evaluate(`'é🦪'.repeat(1 << 18)`)).length, 3 << 18);
});

test('a socket that stops reading is closed, and stalls no other', async () => {
  await using lease = await box.openPage();
  const { socket, ask } = await rawSocket(lease);
  const params = { targetId: lease.page.targetId, flatten: true };
  const { sessionId } = (await ask(JSON.stringify({ id: 1, method: 'Target.attachToTarget', params }))).params;
  socket.pause();
  socket.on('error', () => {});
  for (let id = 2; id < 16; id++) {
    const expression = `'x'.repeat(8 << 20)`;
    socket.send(JSON.stringify({ id, sessionId, method: 'Runtime.evaluate', params: { expression } }));
  }
  await until(() => box.logs.some((line) => line.includes('slow_socket_closed')));
  assert.equal(await lease.page.evaluate('1 + 1'), 2);
  socket.terminate();
});

for (const [size, characters] of Object.entries({ large: 4 << 20, oversized: 32 << 20 })) {
  test(`a page that floods the debugger with ${size} events loses its lease, and the others go on`, async () => {
    await using other = await box.openPage();
    await using noisy = await box.openPage();
    await noisy.page.send('Runtime.enable');
    await noisy.page.evaluate(`const text = 'x'.repeat(${characters}); setInterval(() => console.log(text))`);
    await until(async () => (await other.page.evaluate('1 + 1')) === 2 && !(await noisy.exists()), {
      timeoutMs: 300_000,
    });
    assert.match(box.logs.pop(), /lease_flooded/);
    assert.equal(await other.page.evaluate('1 + 1'), 2);
  });
}

test('Browser.close ends the lease, and only the lease', async () => {
  await using mine = await box.openPage();
  await using theirs = await box.openPage();
  await mine.browser.send('Browser.close');
  assert.equal(await mine.exists(), false);
  assert.equal(await theirs.page.evaluate('1 + 1'), 2);
});
