// A fill gives the next step of its batch a head start, which must change nothing but the number of round trips.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startStack, until } from '../support/index.js';
import { BRIEFLY, button, refOf, startPages } from './pages.js';

const { stack, site, agent, visit, slowly } = await startPages();

const fill = (id, value) => ({ kind: 'fill', selector: `#${id}`, value });
const CLICK = { kind: 'click', selector: 'button' };
const SECOND = `<input id="b" onfocus="log('focus')" oninput="log(value)">`;
const loading = (src) => `document.head.append(Object.assign(document.createElement('script'), { src: '${src}' }))`;
const run = (page, ...steps) => page.lease.call({ kind: 'batch', steps });

test('a form costs one round trip for each step, and one more', async () => {
  await using remote = await startStack({ provider: 'browser-run' });
  await using lease = await remote.agent().open(
    remote.site.page(`<input id="a" aria-label="A"><input id="b"><select id="c"><option>x<option>y</select>
      <input id="d" type="checkbox"><button>Go</button>`),
  );
  const { tree } = await lease.call({ kind: 'snapshot' });
  const byRef = { kind: 'fill', ref: refOf(tree, 'textbox "A"'), value: 'one' };
  let trips;
  remote.browserRun.commands.on('command', (command) => (trips += Number(command.includes('oyster.ask'))));
  let checked = false;
  // A slow machine may add a message, so one quick run is what there is to wait for.
  await until(async () => {
    const steps = [fill('b', 'two'), byRef, fill('c', 'y'), fill('d', (checked = !checked)), CLICK];
    trips = 0;
    await lease.call({ kind: 'batch', steps });
    return trips === steps.length + 1;
  });
});

for (const [work, script] of Object.entries({
  'a timer': `setTimeout(() => log('done'), 150)`,
  'a request': `fetch('${slowly('')}').then(() => log('done'))`,
  'a message': `onmessage = () => log('done'); postMessage(0)`,
})) {
  test(`the focus stays in a field until ${work} that it started is done`, async () => {
    const page = await visit(`<input id="a" oninput="${script}">${SECOND}`);
    await run(page, fill('a', 'one'), fill('b', 'two'));
    assert.deepEqual(await page.logged(), ['done', 'focus', 'two']);
  });
}

test('a value that is refused leaves the next field untouched', async () => {
  const page = await visit(`<input id="a" oninput="value = ''">${SECOND}`);
  const failure = await page.lease.fails({ kind: 'batch', steps: [fill('a', 'one'), fill('b', 'two')] });
  assert.match(failure.message, /^Step 1 of 2 .* did not keep the value/);
  assert.deepEqual(await page.logged(), []);
});

test('a step meets the page as a script that the step before loaded has left it', async () => {
  const source = slowly(`b.outerHTML = '<input id="b" oninput="log(value)">'`, 150, 'text/javascript');
  const page = await visit(`<input id="a" oninput="${loading(source)}"><input id="b" oninput="log('old')">`);
  await run(page, fill('a', 'one'), fill('b', 'two'));
  assert.deepEqual(await page.logged(), ['two']);
});

test('what is in the way of a step is laid to that step, and waited out', async () => {
  const page = await visit(`<input id="a" onchange="setTimeout(() => (go.disabled = value !== 'yes'), 1200)">
    ${button('Go', 'id="go" disabled')}<input class="twin"><input class="twin">`);
  const fails = async (step) =>
    (await page.lease.fails({ kind: 'batch', steps: [fill('a', 'no'), { ...step, ...BRIEFLY }] })).message;
  assert.match(await fails(CLICK), /^Step 2 of 2 .* disabled.* Step 1 ran\.$/);
  assert.match(await fails({ kind: 'fill', selector: '.twin', value: 'x' }), /^Step 2 of 2 .* matches 2 elements/);
  await run(page, fill('a', 'yes'), CLICK);
  assert.deepEqual(await page.logged(), ['Go']);
});

test('the same field can be set twice, and a toggle that is already right is left alone', async () => {
  const page = await visit(`<input id="a" oninput="log(value)"><input id="t" type="checkbox" onclick="log(checked)">`);
  await run(page, fill('a', 'one'), fill('a', 'two'), fill('t', true), fill('t', true), fill('t', false));
  assert.deepEqual(await page.logged(), ['one', 'two', true, false]);
});

test('a batch that is aborted after a head start leaves the page open to other input', async () => {
  const controller = new AbortController();
  const source = site.page(() => setTimeout(() => controller.abort(), 200));
  const page =
    await visit(`<input id="a" style="position: fixed; inset: 0" oninput="${loading(source)}" onclick="log('hit')">
    <div style="margin-top: 200px">${button('Go')}</div>`);
  const batch = { kind: 'batch', leaseId: page.lease.leaseId, steps: [fill('a', 'one'), CLICK] };
  const headers = { authorization: `Bearer ${agent.token}` };
  const init = { method: 'POST', headers, body: JSON.stringify(batch), signal: controller.signal };
  await assert.rejects(fetch(`${stack.url}/v1/call`, init), /abort/i);
  await page.lease.call({ kind: 'click', x: 10, y: 10 });
  assert.equal((await page.logged()).at(-1), 'hit');
});
