// Two teams with opposite host lists on the box's one Chromium, and what happens to them when it dies.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { startStack, until } from '../support/index.js';

const stack = await startStack({ allow: ['127.0.0.0/8'] });
const { site } = stack;
after(() => stack.stop());

const [red, blue] = [stack.agent(), stack.agent()];
await stack.setTeam(red.teamId, { allowHosts: ['localhost', 'a.test'] });
await stack.setTeam(blue.teamId, { denyHosts: ['a.test'] });

/** On the one host that both teams may visit. */
const shared = (content) => site.crossSite(site.page(content), 'localhost');
const textOf = async (lease) => (await lease.call({ kind: 'read' })).text;

test('each team gets its own rules, and sees only its own requests', async () => {
  const probe = site.route('/probe', '');
  const page = shared(`<body><script>
    const reach = (url) => fetch(url + location.search, { mode: 'no-cors' }).then(() => 'yes', () => 'no');
    const urls = ['${site.crossSite(probe, 'a.test')}', '${site.crossSite(probe, 'b.test')}'];
    Promise.all(urls.map(reach)).then(([a, b]) => document.body.append('done: a ' + a + ', b ' + b));
  </script>`);
  const [opened, other] = await Promise.all([red.open(`${page}?red`), blue.open(`${page}?blue`)]);
  await using ours = opened;
  await using theirs = other;
  for (const [lease, outcome, stranger] of [
    [ours, /a yes, b no/, /\?blue/],
    [theirs, /a no, b yes/, /\?red/],
  ]) {
    await lease.call({ kind: 'wait', text: 'done:' });
    assert.match(await textOf(lease), outcome);
    const log = JSON.stringify(await lease.call({ kind: 'logs', source: 'network' }));
    assert.match(log, /not_allowed/);
    assert.doesNotMatch(log, stranger);
    assert.equal((await lease.call({ kind: 'tabs', action: 'list' })).tabs.length, 1);
  }
  const seen = site.hits('/probe').map(({ url }) => url.hostname + url.search);
  assert.deepEqual(seen.toSorted(), ['a.test?red', 'b.test?blue']);
  assert.equal(stack.chromiumPids().length, 1);
});

test('cookies, storage and the cache are not shared', async () => {
  site.route('/cached.js', (_, response) => response.writeHead(200, { 'cache-control': 'max-age=3600' }).end());
  const page = shared(`<body><script src="/cached.js"></script><script>
    document.body.append('found: ' + (document.cookie || 'none') + ' ' + localStorage.seen);
    document.cookie = 'seen=yes'; localStorage.seen = 'yes';
  </script>`);
  await using ours = await red.open(page);
  await ours.call({ kind: 'navigate', url: `${page}?again` });
  assert.match(await textOf(ours), /found: seen=yes yes/);
  assert.equal(site.hits('/cached.js').length, 1);
  await using theirs = await blue.open(page);
  assert.match(await textOf(theirs), /found: none undefined/);
  assert.equal(site.hits('/cached.js').length, 2);
});

test("a download is its own team's alone", async () => {
  const file = shared((_, response) =>
    response.writeHead(200, { 'content-disposition': 'attachment; filename=plans.txt' }).end('red plans'),
  );
  const page = shared(`<a href="${file}">Get</a>`);
  await using ours = await red.open(page);
  await using theirs = await blue.open(page);
  await ours.call({ kind: 'click', selector: 'a' });
  const listed = async (lease) => (await lease.call({ kind: 'download' })).downloads;
  const { downloadId } = await until(async () => (await listed(ours)).find(({ state }) => state === 'completed'));
  assert.equal(String(await ours.call({ kind: 'download', downloadId })), 'red plans');
  assert.deepEqual(await listed(theirs), []);
  await theirs.fails({ kind: 'download', downloadId });
});

test('each team pastes its own copy', async () => {
  const editor = (text) => shared(`<input id="from" value="${text}"><input id="to" aria-label="To">`);
  const press = (lease, selector, key) => lease.call({ kind: 'press', selector, key });
  const copy = async (lease) => (await press(lease, '#from', 'Control+a'), press(lease, '#from', 'Control+c'));
  async function paste(lease, key) {
    await press(lease, '#to', key);
    return JSON.stringify(await lease.call({ kind: 'snapshot', selector: '#to' }));
  }
  await using ours = await red.open(editor('red words'));
  await using theirs = await blue.open(editor('blue words'));
  await copy(ours);
  for (const key of ['Control+v', 'Control+Shift+V', 'Shift+Insert'])
    assert.doesNotMatch(await paste(theirs, key), /red/);
  await copy(theirs);
  assert.match(await paste(ours, 'Control+v'), /red words/);
  assert.match(await paste(theirs, 'Control+v'), /blue words/);
});

test('no page reaches the Worker or the box, though all of loopback is excepted', async () => {
  await using lease = await stack.agent().open(site.page('<h1>Home</h1>'));
  for (const origin of [stack.url, stack.box.url, stack.url.replace('127.0.0.1', 'a.test')]) {
    const failure = await lease.fails({ kind: 'navigate', url: `${origin}/healthz` });
    assert.deepEqual([failure._tag, failure.reason], ['CloudBrowserUrlDenied', 'not_public']);
  }
});

for (const [part, kill] of Object.entries({ Chromium: stack.killChromium, 'the box': stack.killBox })) {
  test(`when ${part} dies, its leases end with a clear failure and one bill, and the next one works`, async () => {
    const agent = stack.agent();
    const page = site.page('<h1>Alive</h1>');
    const began = Date.now();
    const lease = await agent.open(page);
    const waiting = lease.fails({ kind: 'wait', text: 'never' });
    const [chromium] = stack.chromiumPids();
    await kill();
    assert.match((await waiting)._tag, /^CloudBrowser(UpstreamError|LeaseNotFound)$/);
    const { _tag, recovery } = await lease.fails({ kind: 'snapshot' });
    assert.deepEqual([_tag, recovery], ['CloudBrowserLeaseNotFound', 'reopen']);
    const { executions, heldMs } = await until(async () => {
      const usage = await stack.usage(agent.teamId);
      return usage.executions[0].state === 'settled' && usage;
    });
    assert.deepEqual([executions.length, heldMs, await stack.leases(agent.teamId)], [1, 0, []]);
    assert.ok(executions[0].usedMs <= Date.now() - began);
    await using next = await agent.open(page);
    assert.match(await textOf(next), /Alive/);
    assert.ok(!stack.chromiumPids().includes(chromium));
  });
}
