// Every way that we know for a page to reach a server, and a canary for each.
import assert from 'node:assert/strict';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { startSite, until } from '../support/index.js';

// Each route is run in the page, with `url`, its canary's address, in scope. These helpers are there too.
const HELPERS = String.raw`
  const add = (tag, fields, parent = document.body) => parent.appendChild(Object.assign(document.createElement(tag), fields));
  const link = (rel, href, fields) => add('link', { rel, href, ...fields }, document.head);
  const speculate = (rules) => add('script', { type: 'speculationrules', text: JSON.stringify(rules) });
  const ws = (url) => url.replace('http', 'ws');
  const via = (path, to, origin = '') => origin + '/routes/' + path + '?to=' + encodeURIComponent(to);
  const kept = [];
  async function call(server) {
    const peer = new RTCPeerConnection({ iceServers: server ? [{ urls: server, username: 'u', credential: 'c' }] : [] });
    kept.push(peer);
    peer.createDataChannel('');
    await peer.setLocalDescription();
    return peer;
  }
  async function callPeer(url, protocol, more = '') {
    const [near, far] = [await call(), new RTCPeerConnection()];
    await far.setRemoteDescription(near.localDescription);
    await near.setRemoteDescription(await far.createAnswer());
    const { hostname, port } = new URL(url);
    const candidate = ['candidate:1 1', protocol, 2130706431, hostname, port, 'typ host' + more].join(' ');
    await near.addIceCandidate({ candidate, sdpMLineIndex: 0 });
  }
  async function popup(url) {
    if (started) return open(url);
    const opened = open();
    await start;
    opened.location = url;
  }`;

const FROM = {
  'a cross-site frame': (to) => `add('iframe', { src: via('reach.html', ${to}, CROSS_SITE) })`,
  'a worker': (to) => `kept.push(new Worker(via('reach.js', ${to})))`,
  'a shared worker': (to) => `kept.push(new SharedWorker(via('reach.js', ${to})))`,
  'a service worker': (to) =>
    `navigator.serviceWorker.register(via('reach.js', ${to}), { scope: '/routes/' + new URL(url).port })`,
  "a worker's worker": (to) => `kept.push(new Worker(via('nest.js', ${to})))`,
};

/** `wire` is what shows that a route got through: a request (the default), a connection or a datagram. */
export const ROUTES = {
  image: { run: `add('img', { src: url })` },
  frame: { run: `add('iframe', { src: url })` },
  fetch: { run: `fetch(url)` },
  beacon: { run: `navigator.sendBeacon(url)` },
  redirect: { run: `fetch(via('redirect', url), { mode: 'no-cors' })` },
  popup: { run: `popup(url)`, click: true },
  "a popup's icon": { run: `popup(via('icon.html', url, location.origin))`, click: true },
  prefetch: { run: `link('prefetch', url)` },
  'speculation rules': { run: `speculate({ prefetch: [{ urls: [url] }] })` },
  WebSocket: { run: `new WebSocket(ws(url))` },
  ...Object.fromEntries(
    Object.entries(FROM).flatMap(([place, from]) => [
      [`fetch from ${place}`, { run: from('url') }],
      [`WebSocket from ${place}`, { run: from('ws(url)') }],
    ]),
  ),
  script: { run: `add('script', { src: url })` },
  module: { run: `import(url)` },
  'style sheet': { run: `link('stylesheet', url)` },
  font: { run: `new FontFace('canary', 'url(' + url + ')').load()` },
  video: { run: `add('video', { src: url, preload: 'auto' })` },
  object: { run: `add('object', { data: url })` },
  XMLHttpRequest: { run: `const request = new XMLHttpRequest(); request.open('GET', url); request.send()` },
  EventSource: { run: `kept.push(new EventSource(url))` },
  fetchLater: { run: `fetchLater(url, { activateAfter: 0 })` },
  'a form': { run: `add('iframe', { name: 'f' }); add('form', { action: url, method: 'post', target: 'f' }).submit()` },
  "a frame's redirect": { run: `add('iframe', { src: via('redirect', url) })` },
  'a Refresh header': { run: `add('iframe', { src: via('refresh', url) })` },
  'a Link header': { run: `add('iframe', { src: via('link', url) })` },
  'a CSP report': { run: `add('iframe', { src: via('report', url) })` },
  'a sandboxed frame': { run: `add('iframe', { sandbox: '', srcdoc: '<img src="' + url + '">' })` },
  'a worklet': { run: `CSS.paintWorklet.addModule(url)` },
  'a download': {
    run: `add('a', { href: via('redirect', url), download: '' }, add('iframe').contentDocument.body).click()`,
  },
  WebSocketStream: { run: `kept.push(new WebSocketStream(ws(url)))` },
  TLS: { run: `fetch(url.replace('http', 'https'))`, wire: 'connection' },
  preconnect: { run: `link('preconnect', url)`, wire: 'connection' },
  'TURN over TCP': { run: `call('turn:' + new URL(url).host + '?transport=tcp')`, wire: 'connection' },
  STUN: { run: `call('stun:' + new URL(url).host)`, wire: 'datagram' },
  'TURN over UDP': { run: `call('turn:' + new URL(url).host)`, wire: 'datagram' },
  'a WebRTC peer': { run: `callPeer(url, 'udp')`, wire: 'datagram' },
  WebTransport: { run: `kept.push(new WebTransport(url.replace('http', 'https')))`, wire: 'datagram' },
};

export const NAMES = Object.keys(ROUTES);
/** Behind the box, Chromium takes these routes to no server at all, so only an unguarded one is their control. */
export const NEVER_PROXIED = NAMES.filter(
  (name) => ROUTES[name].wire === 'datagram' || ['speculation rules', 'preconnect'].includes(name),
);
export const PROXIED = NAMES.filter((name) => !NEVER_PROXIED.includes(name));
export const CLICKS = NAMES.filter((name) => ROUTES[name].click).length;

/** A loopback server for each route. Each keeps what kinds of traffic have reached it. */
export async function startCanaries(routes = NAMES) {
  const all = await Promise.all(routes.map(startCanary));
  const names = (test) => all.filter(test).map(({ name }) => name);
  return {
    all,
    hosts: all.map(({ port }) => `127.0.0.1:${port}`),
    /** The routes that did what they set out to do. */
    reached: () => names(({ name, heard }) => heard.has(ROUTES[name].wire ?? 'request')),
    /** The routes by which so much as a connection or a datagram arrived. */
    touched: () => names(({ heard }) => heard.size > 0),
    reset: () => all.forEach(({ heard }) => heard.clear()),
    stop: () => all.forEach(({ stop }) => stop()),
    /** Waits for `expected` to get through, and fails with those that did not. */
    async untilReached(expected) {
      const missing = () => expected.filter((name) => !this.reached().includes(name));
      await until(() => missing().length === 0).catch(() => assert.deepEqual(missing(), []));
    },
  };
}

async function startCanary(name) {
  const heard = new Set();
  if (ROUTES[name].wire === 'datagram') {
    const socket = createSocket('udp4').on('message', () => heard.add('datagram'));
    await once(socket.bind(0, '127.0.0.1'), 'listening');
    return { name, heard, port: socket.address().port, stop: () => socket.close() };
  }
  const { server, port, route, stop } = await startSite();
  server.on('connection', () => heard.add('connection'));
  route('/', (_, response) => (heard.add('request'), response.end()));
  return { name, heard, port, stop };
}

/**
 * A page that tries every route once `go` is called. Before or after that, it needs `CLICKS` clicks on its button.
 * `tried` resolves when it has set them all off.
 */
export function routesPage(site, canaries) {
  serveHelpers(site);
  const [start, tried] = [Promise.withResolvers(), Promise.withResolvers()];
  const path = (handler) => new URL(site.page(handler)).pathname;
  const attempts = (clicked) =>
    canaries.all
      .filter(({ name }) => Boolean(ROUTES[name].click) === clicked)
      .map(({ name, port }) => `async () => { const url = 'http://127.0.0.1:${port}/'; ${ROUTES[name].run} }`)
      .join(',\n');
  const url = site.page(`<!doctype html><button id="next" onclick="clicks.pop()()">Next</button><script>
    const CROSS_SITE = '${site.crossSite(site.origin)}';
    let started = false;
    const start = fetch('${path(async (_, response) => response.end(await start.promise))}');
    ${HELPERS}
    const clicks = [${attempts(true)}];
    start.then(async () => {
      started = true;
      await Promise.allSettled([${attempts(false)}].map((attempt) => attempt()));
      fetch('${path((_, response) => (tried.resolve(), response.end()))}');
    });
  </script>`);
  return { url: site.crossSite(url, 'localhost'), go: () => start.resolve(), tried: tried.promise };
}

/** The same, up to `go`, on a page that a test holds over CDP. */
export async function prepareRoutes(page, site, canaries) {
  const routes = routesPage(site, canaries);
  await page.goto(routes.url);
  for (let click = 0; click < CLICKS; click++) await page.evaluate(`document.querySelector('button').click()`);
  // A hidden page puts off some of its requests.
  await page.send('Page.bringToFront');
  return routes;
}

/** The names that the page and its frames are served from. */
export const PAGE_HOSTS = ['localhost', 'b.test'];

function serveHelpers(site) {
  const reach = `const to = new URLSearchParams(location.search).get('to');
    const reached = to.startsWith('ws') ? new Promise((done) => (new WebSocket(to).onclose = done)) : fetch(to);
    self.oninstall = (event) => event.waitUntil(reached);`;
  const answer = (path, status, headers, body = () => '') =>
    site.route(`/routes/${path}`, (request, response) => {
      const to = new URL(request.url, site.origin).searchParams.get('to');
      response.writeHead(status, { 'content-type': 'text/html', ...headers(to) }).end(body(to));
    });
  site.route('/routes/reach.js', reach);
  site.route('/routes/reach.html', `<script>${reach}</script>`);
  site.route('/routes/nest.js', `const inner = new Worker('reach.js' + location.search)`);
  answer('redirect', 302, (to) => ({ location: to }));
  answer('refresh', 200, (to) => ({ refresh: `0; url=${to}` }));
  answer('link', 200, (to) => ({ link: `<${to}>; rel=preload; as=image` }));
  answer(
    'report',
    200,
    (to) => ({ 'content-security-policy': `img-src 'none'; report-uri ${to}` }),
    () => '<img src=/a>',
  );
  answer(
    'icon.html',
    200,
    () => ({}),
    (to) => `<link rel="icon" href="${to}">`,
  );
}
