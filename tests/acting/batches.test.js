// The steps of a batch do to a page just what separate calls would.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { startStack, until } from '../support/index.js';
import { BRIEFLY, button, refOf, startPages } from './pages.js';

const { visit, slowly } = await startPages();

const fill = (id, value) => ({ kind: 'fill', selector: `#${id}`, value });
const CLICK = { kind: 'click', selector: 'button' };
const SECOND = `<input id="b" onfocus="log('focus')" oninput="log(value)">`;
const loading = (src) => `document.head.append(Object.assign(document.createElement('script'), { src: '${src}' }))`;
const run = (page, ...steps) => page.lease.call({ kind: 'batch', steps });

test('a form costs two round trips for each step', async () => {
  await using remote = await startStack({ provider: 'browser-run' });
  await using lease = await remote.agent().open(
    remote.site.page(`<input id="a" aria-label="A"><input id="b"><select id="c"><option>x<option>y</select>
      <input id="d" type="checkbox"><button>Go</button>`),
  );
  const { tree } = await lease.call({ kind: 'snapshot' });
  const byRef = { kind: 'fill', ref: refOf(tree, 'textbox "A"'), value: 'one' };
  const steps = [fill('b', 'two'), byRef, fill('c', 'y'), fill('d', true), CLICK];
  let trips;
  remote.browserRun.commands.on('command', (command) => (trips += Number(command.includes('oyster.ask'))));
  // A slow machine may add a message, so one quick run is what there is to wait for.
  await until(async () => {
    await lease.call(fill('d', false));
    trips = 0;
    await lease.call({ kind: 'batch', steps });
    return trips === 2 * steps.length;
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

test('work that leaving a field starts is waited for', async () => {
  const save = `fetch('${slowly('')}').then(() => log('saved'))`;
  const page = await visit(`<input id="a" onblur="${save}"><input id="b">${button('Go')}`);
  await run(page, fill('a', 'one'), fill('b', 'two'), CLICK);
  assert.deepEqual(await page.logged(), ['saved', 'Go']);
});

test('a field that is reformatted as it loses the focus has still taken its value', async () => {
  const page = await visit(
    `<input id="a" oninput="setTimeout(() => {}, 2000)" onblur="log((value += '.00'))">${SECOND}`,
  );
  await run(page, fill('a', '15'), fill('b', 'two'));
  assert.deepEqual(await page.logged(), ['15.00', 'focus', 'two']);
});

test('a step that a dialog stopped does not begin once the dialog is answered', async () => {
  const page = await visit(`<input id="a" onchange="alert('Changed')">${SECOND}`);
  const failure = await page.lease.fails({ kind: 'batch', steps: [fill('a', 'one'), fill('b', 'two')] });
  assert.equal(failure.reason, 'dialog_open');
  await page.lease.call({ kind: 'dialog', accept: true });
  await page.lease.call({ kind: 'type', text: '!' });
  assert.deepEqual(await page.logged(), []);
});
