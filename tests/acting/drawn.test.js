// Grids, gauges and fields that a page draws for itself.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BRIEFLY, startPages } from './pages.js';

const { visit } = await startPages();

test('rows and cells that a script has placed are read as they stand', async () => {
  const cell = (text, left) => `<div role="gridcell" style="position: absolute; left: ${left}px">${text}</div>`;
  const row = (port, fare, y) =>
    `<div role="row" style="position: absolute; transform: translateY(${y}px)">${cell(fare, 90)}${cell(port, 0)}</div>`;
  const page = await visit(`<div role="grid">${row('Mull', 12, 30)} ${row('Skye', 9, 0)}</div>`);
  assert.equal(page.body, '| Skye | 9\n| Mull | 12');
  assert.match((await page.lease.call({ kind: 'read' })).text, /Skye \\?\| 9\n+.*Mull \\?\| 12/);
});

test('sorting, selection, ticks and progress are told, though they have no words', async () => {
  const page = await visit(`<table><tr><th aria-sort="descending">Port<th aria-sort="none">Paid
    <tr aria-selected="true"><td>Mull<td aria-checked="true"><tr aria-selected="false"><td>Skye<td></table>
    <p><progress aria-label="Upload" value="2" max="5"></progress><meter min="10" max="20" value="19"></meter>
    <progress hidden></progress><p role="progressbar" aria-valuetext="Step 2 of 3" style="height: 9px"></p>
    <style>@keyframes spin { to { rotate: 1turn } }</style><p role="status" style="height: 9px"></p>
    <p role="status" style="height: 9px; width: 9px; animation: spin 1s infinite"></p>
    <a href="/pay" style="pointer-events: none">Pay</a>`);
  assert.deepEqual(page.body.split('\n'), [
    '| Port column descending | Paid',
    '| Mull | cell checked row selected',
    '| Skye |',
    'progressbar "Upload" = "40%" meter = "90%"',
    'progressbar = "Step 2 of 3"',
    'progressbar',
    'link "Pay" disabled',
  ]);
});

test('an editor’s value has the words of its links', async () => {
  const page = await visit('<div contenteditable>Pay <a href="/12">invoice 12</a>, not the other.</div>');
  assert.equal(page.body, 'textbox = "Pay invoice 12, not the other." link "invoice 12"');
});

test('an option that is already among those chosen stays so', async () => {
  const page = await visit(`<button role="combobox" onclick="list.hidden = false">1 chosen</button>
    <ul id="list" role="listbox" aria-multiselectable="true" hidden
      onclick="log(event.target.ariaSelected = String(event.target.ariaSelected !== 'true'))">
    <li role="option" aria-selected="true">Mull<li role="option" aria-selected="false">Skye</ul>`);
  await page.act('fill', 'combobox', { value: 'Mull' });
  assert.deepEqual(await page.logged(), []);
});

test('a field that waits for keyup hears of a fill, and one with suggestions says that none is chosen', async () => {
  const page = await visit('<input role="combobox" onkeyup="log(value); ariaExpanded = true">');
  assert.match(await page.act('fill', 'combobox', { value: 'Oban' }), /^The text is only typed/);
  assert.deepEqual(await page.logged(), ['Oban']);
});

test('a field that refuses a value keeps its old one', async () => {
  const page = await visit(`<input value="123" oninput="/^\\d*$/.test(value) ? (kept = value) : (value = kept)">
    <script>kept = '123'</script>`);
  assert.match((await page.fails('fill', 'textbox', { value: 'abc' })).message, /now holds "123"/);
});

for (const [start, value, rising] of [
  [20, 50, 'ArrowLeft'],
  [0, 50, 'ArrowLeft'],
  [2000, 7, 'ArrowLeft'],
  [3, 1777, 'ArrowRight'],
]) {
  test(`a slider that rises by ${rising} goes from ${start} to ${value}`, async () => {
    const page = await visit(`<p role="slider" tabindex="0" aria-valuenow="${start}" style="height: 9px"
      onkeydown="ariaValueNow = Math.min(2000, Math.max(0, +ariaValueNow + (event.key === '${rising}' ? 1 : -1)))">`);
    await page.act('fill', 'slider', { value: String(value) });
    assert.match(await page.look(), new RegExp(`slider = "${value}"`));
  });
}

test('a slide that its carousel has moved aside is out of view, and not covered', async () => {
  const page = await visit(`<div style="margin-left: 400px; width: 200px; overflow: hidden">
    <div style="translate: -200px"><button>Buy</button></div></div>`);
  assert.equal((await page.fails('click', 'button', BRIEFLY)).reason, 'not_visible');
});
