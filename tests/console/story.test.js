// A login with a popup and a one-time code, from the agent's first look to a lease that is still signed in.
import assert from 'node:assert/strict';
import { randomInt, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { resultOf, startStack, until } from '../support/index.js';
import { at } from './pages.js';
import { startPeople } from './person.js';

const [TYPED, PASTED, COMPOSED] = ['Tr0ub4dor', 'staple-battery', '牡蠣の殻'];
const PASSWORD = TYPED + PASTED + COMPOSED;

const stack = await startStack({ hub: true });
const people = await startPeople(stack);
after(() => Promise.all([people.stop(), stack.stop()]));

/** A shop that signs people in through another site's popup. It is careless, and shows the password wherever it can. */
function serveShop(site) {
  const [code, session] = [String(randomInt(100_000, 1_000_000)), randomUUID()];
  const html = (response, body, headers) =>
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', ...headers }).end(`<!doctype html>${body}`);
  const field = (body, name) => new URLSearchParams(String(body)).get(name);
  const orders = [];
  let password;

  const login = site.route(
    '/login',
    `<title>Sign in</title><body bgcolor="#0000ff"><form method="post" action="/code">
    <input name="user" ${at(0)}><input type="password" name="password" ${at(60)} oninput="console.log(value)"><button ${at(120)}>Next</button>`,
  );
  site.route('/code', (_, response, body) => {
    password = field(body, 'password');
    html(response, `<body bgcolor="#ffff00"><form method="post" action="/verify"><input name="code" ${at(0)}></form>`);
  });
  site.route('/verify', (_, response, body) => {
    if (password !== PASSWORD || field(body, 'code') !== code) return html(response, '<body bgcolor="#ff0000">Wrong');
    html(response, `<script>opener.postMessage(${JSON.stringify({ session, password })}, '*'); close()</script>`);
  });
  site.route('/session', (_, response, body) =>
    html(response, '', { 'set-cookie': `session=${body}; HttpOnly; Path=/` }),
  );
  site.route('/order', ({ headers }, response) => {
    orders.push(headers.cookie);
    html(response, '<h1>Order placed</h1>');
  });
  const url = site.route('/shop', ({ headers, url: path }, response) => {
    const shown = new URL(path, site.origin).searchParams.get('with') ?? '';
    if (headers.cookie === `session=${session}`) {
      return html(
        response,
        `<title>Shop ${shown}</title><body bgcolor="#00ff00"><h1>Welcome back ${shown}</h1>
        <p id="basket"></p><form method="post" action="/order"><button>Order</button></form>
        <script>basket.append('Basket: ' + localStorage.basket); console.log(location.href)</script>`,
      );
    }
    html(
      response,
      `<button ${at(0)} onclick="window.open('${site.crossSite(login)}', '', 'popup')">Sign in</button><script>
      onmessage = async ({ data }) => {
        await fetch('/session', { method: 'POST', body: data.session });
        localStorage.basket = 'oysters';
        location = '/shop?with=' + encodeURIComponent(data.password);
      }</script>`,
    );
  });
  return { url, code, session, orders };
}

test('a member signs in for an agent, the login lasts, and the password goes nowhere', async () => {
  const shop = serveShop(stack.site);
  const agent = stack.agent({ profiles: ['shopper'] });
  const received = [];
  const call = async (lease, operation) => (received.push(await lease.call(operation)), received.at(-1));

  const lease = await agent.open(shop.url, { profile: 'shopper' });
  assert.match((await call(lease, { kind: 'snapshot' })).tree, /button "Sign in"/);
  const asked = resultOf(
    await agent.request('POST', `/v1/leases/${lease.leaseId}/handoff`, { reason: 'Please sign in to the shop.' }),
  );
  const handback = call(lease, { kind: 'wait', handback: true, timeoutMs: 170_000, observe: true });
  handback.catch(() => {});

  await using person = await people.arrive(new URL(asked.link).hash.slice(1));
  await person.fill('Token', stack.member(agent.teamId, 'ada').token);
  await person.press('Sign in');
  await person.sees('Please sign in to the shop.', '.request');
  await person.takeOver();
  await person.clickPage(100, 20);
  await person.seesColour('00f');
  assert.equal(await person.text('.origin'), stack.site.crossSite(stack.site.origin));
  await person.clickPage(100, 20);
  await person.type('ada');
  await person.key('Tab');
  await person.type(TYPED);
  await person.paste(PASTED);
  await person.send('Input.insertText', { text: COMPOSED });
  await person.key('Enter');
  await person.seesColour('ff0');
  await person.clickPage(100, 20);
  await person.type(shop.code);
  await person.key('Enter');
  await person.seesColour('0f0');
  await person.done('You are signed in.');

  assert.match((await handback).changes, /You are signed in\./);
  assert.match((await call(lease, { kind: 'snapshot' })).tree, /Welcome back/);
  const looks = [
    { kind: 'read' },
    { kind: 'inspect', selector: 'h1' },
    { kind: 'tabs', action: 'list' },
    { kind: 'status' },
  ];
  for (const look of [...looks, { kind: 'logs', source: 'console' }, { kind: 'logs', source: 'network' }])
    await call(lease, look);
  await stack.restartWorker();
  assert.match((await call(lease, { kind: 'read' })).text, /Welcome back/);
  await call(lease, { kind: 'click', selector: 'button', observe: true });
  assert.deepEqual(await until(() => shop.orders.length && shop.orders), [`session=${shop.session}`]);
  await lease.close();

  await stack.restartWorker();
  await using again = await agent.open(shop.url, { profile: 'shopper' });
  assert.match((await call(again, { kind: 'read' })).text, /Welcome back[^]*Basket: oysters/);
  await using stranger = await stack.agent({ profiles: ['shopper'] }).open(shop.url, { profile: 'shopper' });
  assert.match((await stranger.call({ kind: 'snapshot' })).tree, /button "Sign in"/);

  const files = readdirSync(stack.settings.OYSTER_STATE_DIR, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const stored = Buffer.concat(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))));
  assert.ok(stored.includes(agent.teamId), 'these are the files that hold the state');
  const told = Buffer.from(JSON.stringify([asked, received, stack.logs, stack.hub.calls]));
  for (const part of [TYPED, PASTED, COMPOSED, encodeURIComponent(COMPOSED), shop.session]) {
    assert.ok(!told.includes(part), `${part} was told`);
    assert.ok(!stored.includes(part), `${part} was stored`);
  }
  assert.deepEqual(people.faults, []);
});
