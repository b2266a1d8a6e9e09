// The box's proxy, with no Worker: what a page can reach.
import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { after, test } from 'node:test';
import { WebSocketServer } from 'ws';
import { connectCdp, freePort, startChromium, startDns, startSite, tempDir, until } from '../support/index.js';
import { browserOn, runBox } from './box.js';
import { NAMES, NEVER_PROXIED, PAGE_HOSTS, prepareRoutes, PROXIED, startCanaries } from './routes.js';

const [site, canary, dns] = await Promise.all([startSite(), startSite(), startDns()]);
const [closed, excepted] = await Promise.all([startCanaries(), startCanaries()]);
const silentPort = await freePort();
const programs = tempDir();
const settings = { OYSTER_DOH_URL: dns.url, PATH: programs + delimiter + process.env.PATH };
const box = await runBox({
  ...settings,
  OYSTER_ALLOW_PRIVATE: [...site.hosts, ...excepted.hosts, `127.0.0.1:${silentPort}`].join(),
});
after(() => Promise.all([site, canary, dns, closed, excepted, box].map((part) => part.stop())));

const blank = site.page('<title>Blank</title>');
const REFUSED = /ERR_SOCKS_CONNECTION_FAILED/;
let canaryConnections = 0;
canary.server.on('connection', () => canaryConnections++);

/** Every route is seen to be refused, so silence at the canaries is not mere slowness. */
async function assertAllRefused(rules, canaries, reason) {
  await using lease = await box.openPage(rules);
  const routes = await prepareRoutes(lease.page, site, canaries);
  routes.go();
  await routes.tried;
  const isRefused = ({ port }) => lease.browser.denials.some((denial) => denial.port === port);
  await until(() => canaries.all.filter(({ name }) => PROXIED.includes(name)).every(isRefused));
  await until(() => lease.page.evaluate(`kept.every(({ iceGatheringState: now }) => !now || now === 'complete')`));
  assert.deepEqual(canaries.touched(), []);
  assert.deepEqual([...new Set(lease.browser.denials.map((denial) => denial.reason))], [reason]);
}

test('control: in an unguarded Chromium, every route gets through', async (t) => {
  // With that feature on, WebRTC would send multicast beyond this machine.
  const [chromium, canaries] = await Promise.all([
    startChromium(['--disable-features=WebRtcHideLocalIpsWithMdns']),
    startCanaries(),
  ]);
  t.after(() => (canaries.stop(), chromium.stop()));
  const page = await browserOn(await connectCdp(chromium.endpoint)).firstPage();
  (await prepareRoutes(page, site, canaries)).go();
  await canaries.untilReached(NAMES);
});

test('no route reaches a private address', () => assertAllRefused({}, closed, 'not_public'));

test('no route reaches a host that is off the allow list', () =>
  assertAllRefused({ allow: [PAGE_HOSTS] }, excepted, 'not_allowed'));

test('control: a permitted canary is reached by every route that has a way through the proxy', async () => {
  await using lease = await box.openPage();
  (await prepareRoutes(lease.page, site, excepted)).go();
  await excepted.untilReached(PROXIED);
  assert.deepEqual(lease.browser.denials, []);
  assert.deepEqual(
    excepted.touched().filter((name) => NEVER_PROXIED.includes(name)),
    [],
  );
});

test('Chromium asks for no name that a page did not', () => {
  assert.deepEqual([...new Set(dns.questions.map(({ name }) => name))], ['b.test']);
});

test('a refusal is told first, and then looks like a network error', async () => {
  await using lease = await box.openPage();
  dns.records.set('inside.test', ['127.0.0.1']);
  dns.records.set('nowhere.test', undefined);
  for (const [host, reason] of [
    ['127.0.0.1', 'not_public'],
    ['inside.test', 'not_public'],
    ['sub.localhost', 'not_public'],
    ['nowhere.test', 'dns_unavailable'],
  ]) {
    await assert.rejects(lease.page.goto(`http://${host}:${canary.port}/`), REFUSED);
    const { message, ...denial } = lease.browser.denials.findLast((found) => found.host === host);
    assert.deepEqual(denial, { host, port: canary.port, reason });
    assert.doesNotMatch(message.replace(host, ''), /127\./);
  }
  assert.equal(canaryConnections, 0);
});

test('a site that is down is not a denial', async () => {
  await using lease = await box.openPage();
  const unreachable = lease.browser.record('Oyster.unreachable');
  await assert.rejects(lease.page.goto(`http://127.0.0.1:${silentPort}/`), REFUSED);
  assert.deepEqual(unreachable[0], { host: '127.0.0.1', port: silentPort, error: 'net::ERR_CONNECTION_REFUSED' });
  assert.deepEqual(lease.browser.denials, []);
});

test('a name whose answer changes is dialled only at an address that was checked', async (t) => {
  const forbidden = createServer((_, response) => response.end('forbidden'));
  let connections = 0;
  forbidden.on('connection', () => connections++);
  await once(forbidden.listen(site.port, '127.0.0.2'), 'listening');
  t.after(() => forbidden.close());
  let turn = 0;
  dns.records.set('rebind.test', (type) => (type === 'A' ? [turn++ % 2 ? '127.0.0.2' : '127.0.0.1'] : []));
  dns.records.set('mixed.test', ['127.0.0.1', '127.0.0.2']);
  const unpooled = site.page((_, response) =>
    response.writeHead(200, { connection: 'close', 'access-control-allow-origin': '*' }).end('permitted'),
  );
  await using lease = await box.openPage();
  await lease.page.goto(blank);
  const get = (host) =>
    lease.page.evaluate(`fetch('${site.crossSite(unpooled, host)}').then((got) => got.text(), () => 'refused')`);
  const outcomes = [];
  for (let attempt = 0; attempt < 4; attempt++) outcomes.push(await get('rebind.test'));
  assert.deepEqual(outcomes, ['permitted', 'refused', 'permitted', 'refused']);
  assert.equal(await get('mixed.test'), 'refused');
  assert.equal(connections, 0);
});

test('tightened rules cut the connections that they refuse, and no others', async (t) => {
  const server = new WebSocketServer({ server: site.server, path: '/echo' });
  t.after(() => server.close());
  server.on('connection', (socket) => socket.on('message', (data) => socket.send(String(data))));
  await using lease = await box.openPage();
  await lease.page.goto(blank);
  await lease.page.evaluate(`Promise.all((sockets = ['a', 'b'].map((name) =>
    new WebSocket('ws://' + name + '.test:${site.port}/echo'))).map((socket) => new Promise((done) => (socket.onopen = done))))`);
  await lease.setRules({ deny: ['b.test'] });
  await until(() => lease.page.evaluate('sockets[1].readyState === WebSocket.CLOSED'));
  const echo = `new Promise((done) => ((sockets[0].onmessage = ({ data }) => done(data)), sockets[0].send('alive')))`;
  assert.equal(await lease.page.evaluate(echo), 'alive');
  await assert.rejects(lease.page.goto(site.crossSite(blank)), REFUSED);
  await lease.setRules({});
  await lease.page.goto(site.crossSite(blank));
});

test('bytes pass unchanged both ways, and a body that was cut does not pass for a whole one', async () => {
  const bytes = randomBytes(5 << 20);
  const source = site.page((_, response) => response.end(bytes));
  const digest = site.page((_, response, body) => response.end(createHash('sha256').update(body).digest('hex')));
  const [cut, read] = [Promise.withResolvers(), site.page((_, response) => (cut.resolve(), response.end()))];
  const broken = site.page(async ({ socket }) => {
    socket.write('HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n' + 'half'.repeat(1000));
    await cut.promise;
    socket.resetAndDestroy();
  });
  await using lease = await box.openPage();
  await lease.page.goto(blank);
  const roundTrip = `fetch('${source}').then((got) => got.arrayBuffer())
    .then((body) => fetch('${digest}', { method: 'POST', body })).then((got) => got.text())`;
  assert.equal(await lease.page.evaluate(roundTrip), createHash('sha256').update(bytes).digest('hex'));
  await assert.rejects(lease.page.evaluate(`fetch('${broken}').then((got) => (fetch('${read}'), got.text()))`));
});

test("a mailto link does not start the host's mail program", async (t) => {
  const mark = (name) => join(programs, `${name}.ran`);
  const opener = (name) => `#!/bin/sh\n: > '${mark(name)}'\n`;
  for (const name of ['xdg-email', 'xdg-open']) writeFileSync(join(programs, name), opener('box'), { mode: 0o755 });
  const link = site.page('<a href="mailto:someone@a.test">Write</a>');
  await using lease = await box.openPage();
  await lease.page.goto(link);
  await lease.page.evaluate(`document.querySelector('a').click()`);

  const own = tempDir();
  writeFileSync(join(own, 'xdg-email'), opener('control'), { mode: 0o755 });
  const { PATH } = process.env;
  process.env.PATH = own + delimiter + PATH;
  const chromium = await startChromium().finally(() => (process.env.PATH = PATH));
  t.after(() => chromium.stop());
  const page = await browserOn(await connectCdp(chromium.endpoint)).firstPage();
  await page.goto(link);
  await page.evaluate(`document.querySelector('a').click()`);
  await until(() => existsSync(mark('control')));
  assert.equal(existsSync(mark('box')), false);
});

test('with all of loopback excepted, the box and the forbidden ports stay closed under every name', async () => {
  await using open = await runBox({
    ...settings,
    OYSTER_ALLOW_PRIVATE: '127.0.0.0/8, ::1/128, 0.0.0.0/32',
    OYSTER_BOX_FORBID: ` LocalHost:${canary.port},`,
  });
  await using lease = await open.openPage();
  const urls = [canary.port, new URL(open.url).port].flatMap((port) =>
    ['127.0.0.1', '127.0.0.2', 'localhost', '[::1]', '[::ffff:127.0.0.1]', 'a.test'].map(
      (host) => `http://${host}:${port}/`,
    ),
  );
  for (const url of urls) {
    await assert.rejects(lease.page.goto(url), REFUSED, url);
    const { host, port } = new URL(url);
    const denial = lease.browser.denials.findLast((found) => found.port === Number(port));
    assert.match(denial.message, /closed to every page/, host);
    lease.browser.denials.length = 0;
  }
  assert.equal(canaryConnections, 0);
  await lease.page.goto(site.crossSite(blank, 'a.test'));
});

/** Proxies that note what they are asked, as `address:port user:password`, and then connect to the site. */
const UPSTREAMS = {
  http: (tunnel) =>
    createServer().on('connect', ({ url, headers }, near) => {
      const credentials = atob(headers['proxy-authorization'].slice('Basic '.length));
      tunnel(near, `${url} ${credentials}`, 'HTTP/1.1 200 OK\r\n\r\n');
    }),
  socks5: (tunnel) =>
    createTcpServer(async (near) => {
      const exchange = async (reply) => (near.write(Buffer.from(reply)), (await once(near, 'data'))[0]);
      await exchange([]);
      const login = await exchange([5, 2]);
      const request = await exchange([1, 0]);
      const credentials = `${login.subarray(2, 2 + login[1])}:${login.subarray(3 + login[1])}`;
      const target = `${request.subarray(4, -2).join('.')}:${request.readUInt16BE(request.length - 2)}`;
      tunnel(near, `${target} ${credentials}`, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    }),
};

for (const [scheme, create] of Object.entries(UPSTREAMS)) {
  test(`an upstream ${scheme} proxy gets only what was permitted, by address`, async (t) => {
    const asked = new Set();
    const upstream = create((near, what, granted) => {
      asked.add(what);
      const far = connect(site.port, '127.0.0.1');
      near.write(granted);
      near.pipe(far).pipe(near);
      for (const socket of [near, far]) socket.on('error', () => {});
    });
    await once(upstream.listen(0, '127.0.0.1'), 'listening');
    t.after(() => upstream.close());
    await using chained = await runBox({
      ...settings,
      OYSTER_ALLOW_PRIVATE: site.hosts.join(),
      OYSTER_UPSTREAM_PROXY: `${scheme}://me:p%40ss@127.0.0.1:${upstream.address().port}`,
    });
    await using lease = await chained.openPage();
    await assert.rejects(lease.page.goto(canary.origin), REFUSED);
    await lease.page.goto(site.crossSite(blank));
    assert.equal(await lease.page.evaluate('document.title'), 'Blank');
    assert.deepEqual([...asked], [`127.0.0.1:${site.port} me:p@ss`]);

    upstream.close();
    await using later = await chained.openPage();
    await assert.rejects(later.page.goto(blank), REFUSED, 'it must not go round a dead upstream');
  });
}

test('requests that hang on many hosts do not use up the proxy', async () => {
  const hanging = site.route('/hanging', () => {});
  await using lease = await box.openPage();
  await lease.page.goto(blank);
  await lease.page.evaluate(`for (let host = 0; host < 100; host++)
    fetch('${hanging}'.replace('127.0.0.1', 'host-' + host + '.test')).catch(() => {}); 0`);
  await until(() => site.hits('/hanging').length === 100);
});

test("a lease's slow names take turns, and hold up no other lease", async () => {
  const answer = Promise.withResolvers();
  const names = Array.from({ length: 60 }, (_, index) => `slow-${index}.test`);
  for (const name of names) dns.records.set(name, () => answer.promise);
  const asked = () => new Set(dns.questions.map(({ name }) => name).filter((name) => names.includes(name))).size;
  await using slow = await box.openPage();
  await using other = await box.openPage();
  await Promise.all([slow, other].map(({ page }) => page.goto(blank)));
  const get = ({ page }, url) => page.evaluate(`fetch('${url}', { mode: 'no-cors' }).then(() => true, () => false)`);
  const all = Promise.all(names.map((name) => get(slow, site.crossSite(blank, name))));
  await until(() => asked() >= 32);
  assert.ok(await get(other, site.crossSite(blank)));
  // A look-up that has timed out gives up its turn.
  assert.ok(asked() <= 32 + slow.browser.denials.length);
  answer.resolve(['127.0.0.1']);
  assert.equal((await all).filter(Boolean).length + slow.browser.denials.length, names.length);
});
