// The live view's socket: who gets pictures, whose input counts, and when it ends.
import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import { PROVIDERS, resultOf, startStack, until } from '../support/index.js';
import { at, reportingPage } from './pages.js';
import { connectViewer, keyDown, mouse } from './viewer.js';

const MOVING = `<h1 id="count">0</h1><script>setInterval(() => count.textContent++, 50)</script>`;
const FIELD = `<input autofocus ${at(0)} oninput="tell(value)">`;

const stack = await startStack();
after(() => stack.stop());

async function scene(body, on = stack) {
  const page = reportingPage(on.site, body);
  const agent = on.agent();
  const { teamId } = agent;
  const lease = await agent.open(page.url);
  const { leaseId } = lease;
  const member = on.member(teamId);
  const post = (verb, fields) => member.request('POST', `/v1/leases/${leaseId}/${verb}`, fields).then(resultOf);
  return {
    page,
    lease,
    teamId,
    watch: (caller = member, options = {}) => connectViewer(on, caller, { teamId, leaseId, ...options }),
    takeOver: async () => (await post('takeover', {})).turn,
    resume: () => post('member', { kind: 'resume' }),
    [Symbol.asyncDispose]: () => on.admin.request('DELETE', `/v1/teams/${teamId}/leases/${leaseId}`),
  };
}

const letter = (text) => keyDown(text);

for (const provider of PROVIDERS) {
  test(`pictures and input work on ${provider}, and keys never reach the shared clipboard`, async () => {
    await using other = provider === stack.provider ? undefined : await startStack({ provider });
    await using it = await scene(FIELD, other);
    using viewer = await it.watch();
    const first = await until(() => viewer.heard.picture[0]);
    assert.deepEqual([first.width, first.height, first.jpeg.slice(0, 4)], [1280, 720, '/9j/']);
    const turn = await it.takeOver();
    const chord = (key) => keyDown(key, { keyCode: key.toUpperCase().charCodeAt(0), modifiers: 2 });
    const inputs = [mouse('down', 100, 20), mouse('up', 100, 20), letter('a'), chord('a'), chord('c'), letter('b')];
    for (const input of [...inputs, chord('v'), letter('c')]) viewer.give(turn, input);
    await it.page.tells('bc');
    await until(() => viewer.heard.picture.at(-1).jpeg !== first.jpeg);
  });
}

test('a slow viewer is sent almost nothing, slows nobody, and then gets the present', async () => {
  await using it = await scene(MOVING);
  using slow = await it.watch(undefined, { acknowledges: false });
  using quick = await it.watch();
  await until(() => quick.heard.picture.length >= 12);
  const behind = slow.heard.picture.length;
  assert.ok(behind <= 4, `${behind} pictures`);
  const past = quick.heard.picture.slice(0, -1).map(({ jpeg }) => jpeg);
  slow.catchUp();
  assert.ok(!past.includes((await until(() => slow.heard.picture[behind])).jpeg));
});

test('the browser makes pictures only while a viewer takes them', async () => {
  await using tapped = await startStack({ provider: 'browser-run' });
  await using it = await scene(`${MOVING}<script>setInterval(() => tell('tick'), 500)</script>`, tapped);
  const commands = [];
  const [[socket]] = [...tapped.browserRun.sessions.values()].map((session) => session.sockets);
  socket.on('message', (data) => commands.push(...(/Page\.\w*creencast\w*/.exec(data) ?? [])));
  async function staysIdle() {
    const [before, ticks] = [commands.length, it.page.told().length];
    await until(() => it.page.told().length >= ticks + 3);
    return commands.length === before && (before === 0 || commands.includes('Page.stopScreencast'));
  }
  assert.ok(await staysIdle());
  {
    using viewer = await it.watch(undefined, { acknowledges: false });
    await until(() => viewer.heard.picture.length);
    await until(staysIdle);
    viewer.catchUp();
    await until(() => viewer.heard.picture.length > 6);
    assert.ok(!(await staysIdle()));
  }
  await until(staysIdle);
});

test('input counts only from the member in control, in the current turn', async () => {
  await using it = await scene(FIELD);
  using own = await it.watch();
  using colleague = await it.watch(stack.member(it.teamId, 'colleague'));
  using admin = await it.watch(stack.admin);
  own.give(0, letter('1'));
  await own.isRead();
  const earlier = await it.takeOver();
  await it.resume();
  const turn = await it.takeOver();
  own.give(earlier, letter('2'));
  for (const viewer of [colleague, admin]) {
    viewer.give(turn, letter('3'));
    await viewer.isRead();
  }
  own.give(turn, letter('4'), 't2');
  own.give(turn, letter('6'), 't1', 'https://the-site-before.example');
  own.give(turn, letter('x'));
  await own.flush(turn);
  await it.resume();
  own.give(turn, letter('5'));
  await own.isRead();
  await it.lease.call({ kind: 'type', text: 'y' });
  await it.page.tells('xy');
  assert.deepEqual(it.page.told().sort(), ['x', 'xy']);
});

test('keys and buttons that are still down are let go before the agent goes on, and click nothing', async () => {
  await using it =
    await scene(`<button ${at(0)} onclick="log.append(' clicked')">Pay</button><p id="log" ${at(60)}>Log:</p>
    <script>onkeyup = onmouseup = (event) => log.append(' ' + event.type)</script>`);
  using viewer = await it.watch();
  const turn = await it.takeOver();
  viewer.give(turn, keyDown('Shift', { keyCode: 16, modifiers: 8 }));
  viewer.give(turn, mouse('down', 100, 20));
  await viewer.flush(turn);
  await it.resume();
  await it.lease.call({ kind: 'wait', text: 'Log: keyup mouseup' });
  assert.doesNotMatch((await it.lease.call({ kind: 'read' })).text, /clicked/);
});

test('a password is masked however it was entered, even if the page takes it and clears the field', async () => {
  const ways = {
    pasted: [{ paste: 'pasted-word' }],
    composed: [{ compose: 'compo' }, { compose: 'composed-word' }, { insert: 'composed-word' }],
    typed: [...'typed-word'].map(letter),
  };
  await using it = await scene(`<input id="field" type="password" ${at(0)}
    oninput="if (value.endsWith('word') && !event.isComposing) (log.append(' got ' + value), value = '')">
    <p id="log" ${at(60)}></p>
    <script>addEventListener('compositionend', () => log.append(' got ' + field.value))</script>`);
  using viewer = await it.watch();
  for (const [way, inputs] of Object.entries(ways)) {
    await it.lease.call({ kind: 'navigate', url: it.page.url });
    const turn = await it.takeOver();
    for (const input of [mouse('down', 100, 20), mouse('up', 100, 20), ...inputs]) viewer.give(turn, input);
    await viewer.flush(turn);
    await it.resume();
    const { text } = await it.lease.call({ kind: 'read' });
    assert.ok(text.includes('got') && !text.includes(way), text);
  }
});

test('input that a busy page has not yet taken lands before the agent goes on, even if its viewer has left', async () => {
  const { promise: released, resolve: release } = Promise.withResolvers();
  const held = stack.site.page((_, response) => released.then(() => response.end()));
  await using it = await scene(`${FIELD}<script>addEventListener('keydown', () => {
    const request = new XMLHttpRequest();
    request.open('GET', '${held}', false);
    request.send();
  }, { once: true })</script>`);
  const viewer = await it.watch();
  const turn = await it.takeOver();
  for (const input of [mouse('down', 100, 20), mouse('up', 100, 20), letter('a'), letter('b')])
    viewer.give(turn, input);
  await until(() => stack.site.hits(new URL(held).pathname).length);
  viewer[Symbol.dispose]();
  const resumed = it.resume();
  await until(async () => (await it.lease.call({ kind: 'status' })).control === 'returning');
  release();
  await resumed;
  await it.lease.call({ kind: 'type', text: 'z' });
  await it.page.tells('az');
});

test('a page that never takes an input cannot keep the agent out', async () => {
  const signal = stack.site.page('');
  await using it = await scene(`Still here<script>onmousedown = () => {
    const request = new XMLHttpRequest();
    request.open('GET', '${signal}', false);
    request.send();
    for (;;);
  }</script>`);
  using viewer = await it.watch();
  viewer.give(await it.takeOver(), mouse('down', 100, 20));
  await until(() => stack.site.hits(new URL(signal).pathname).length);
  await it.resume();
  assert.match((await it.lease.call({ kind: 'read' })).text, /Still here/);
});

test('a URL that is too long to keep cannot pass for another site’s', async () => {
  const { origin } = stack.site;
  const far = reportingPage(stack.site, `<script>tell('arrived')</script>`).url;
  const disguise = `http://bank.example:${'80'.padStart(16_384 - 'http://bank.example:'.length, '0')}@`;
  await using it = await scene(`<a ${at(0)} href="${far.replace('http://', disguise)}">Go</a>`);
  using viewer = await it.watch();
  await it.lease.call({ kind: 'click', x: 100, y: 20 });
  const [shown] = await until(() => viewer.heard.tabs.find(([tab]) => tab.url !== it.page.url));
  assert.ok([origin, null].includes(shown.origin), shown.origin);
});

test('eight may watch, and a ninth is told why not until one leaves', async () => {
  await using it = await scene(FIELD);
  using viewers = new DisposableStack();
  const first = viewers.use(await it.watch());
  for (let count = 1; count < 8; count++) viewers.use(await it.watch());
  const ninth = viewers.use(await it.watch());
  assert.match(await until(() => ninth.heard.closed[0]), /8 people are already watching/);
  assert.deepEqual(ninth.heard.picture, []);
  first[Symbol.dispose]();
  await until(async () => {
    using next = await it.watch();
    await until(() => next.heard.picture[0] ?? next.heard.closed[0]);
    return next.heard.picture[0];
  });
});

test('the view ends with its token, and with its lease', async () => {
  await using it = await scene(MOVING);
  using lasting = await it.watch();
  using brief = await until(() => {
    const token = stack.token({
      role: 'member',
      teamId: it.teamId,
      memberId: 'm',
      exp: Math.ceil(Date.now() / 1000) + 2,
    });
    return it.watch({ request: (...args) => stack.request(token, ...args) });
  });
  await until(brief.isClosed);
  assert.deepEqual([brief.heard.closed, lasting.heard.closed], [['Your token has expired.'], []]);
  await it.lease.close();
  await until(lasting.isClosed);
  assert.equal(lasting.heard.lease.at(-1).endReason, 'closed');
});

test('neither an agent nor another team’s member may watch', async () => {
  await using it = await scene(FIELD);
  for (const caller of [stack.agent({ teamId: it.teamId }), stack.member('another-team')]) {
    await assert.rejects(it.watch(caller), /answered 403/);
  }
});
