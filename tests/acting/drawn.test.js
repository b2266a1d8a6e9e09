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

test('other placed text keeps the order of its markup', async () => {
  const at = (text, x, y) => `<span style="position: absolute; left: ${x}px; top: ${y}px">${text}</span>`;
  const page = await visit(`<div>${at('Tenants', 0, 1)}${at('pay rent.', 0, 20)}${at('Owners mend.', 200, 0)}</div>`);
  assert.equal(page.body, 'Tenants\npay rent.\nOwners mend.');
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

test('an editor’s value has the words of its links as they are drawn', async () => {
  const page = await visit('<div contenteditable>Pay <a href="/12" aria-label="Open">invoice 12 </a>today.</div>');
  assert.equal(page.body, 'textbox = "Pay invoice 12 today."');
});

test('a link that cannot be edited keeps its place in an editor’s text', async () => {
  const page = await visit('<div contenteditable>Ask <a href="/i" contenteditable="false">@Ines</a> to pay.</div>');
  assert.equal(page.body, 'textbox Ask link "@Ines" to pay.');
});

test('a code editor that indents what it is given has not kept it', async () => {
  const page = await visit(`<textarea aria-roledescription="editor" style="position: absolute"
    oninput="value = value.replace('\\nb', '\\n  b')"></textarea>`);
  assert.equal((await page.fails('fill', 'textbox', { value: 'if a:\nb()' })).reason, 'value_rejected');
});

test('a select opens at a click on the value that it lays over its input', async () => {
  const page = await visit(`<div style="position: relative; cursor: pointer" onclick="log('opened')">
    <div><input role="combobox" readonly></div><div style="position: absolute; inset: 0">Mull</div></div>`);
  await page.act('click', 'combobox');
  assert.deepEqual(await page.logged(), ['opened']);
});

test('an indent is shown only where it is drawn', async () => {
  const page = await visit('<p style="white-space: pre-line">  a\n  b</p><p style="white-space: pre">  c\n  d</p>');
  assert.equal(page.body, 'a\nb\n  c\n  d');
});

test('an option that is marked as selected is not clicked, and is a success only if the field shows it', async () => {
  const picker = (shown) => `<button role="combobox" onclick="list.hidden = false">${shown}</button>
    <ul id="list" role="listbox" aria-multiselectable="true" hidden onclick="log('clicked')">
    <li role="option" aria-selected="true">Mull<li role="option" aria-selected="false">Skye</ul>`;
  const chosen = await visit(picker('Iona, Mull'));
  await chosen.act('fill', 'combobox', { value: 'Mull' });
  assert.deepEqual(await chosen.logged(), []);
  const highlighted = await visit(picker('Isle of Mull'));
  assert.equal((await highlighted.fails('fill', 'combobox', { value: 'Mull' })).reason, 'ambiguous');
  assert.deepEqual(await highlighted.logged(), []);
});

test('a refused option is not taken for a chosen one that starts with its name', async () => {
  const page = await visit(`<button role="combobox" onclick="list.hidden = false">JavaScript</button>
    <ul id="list" role="listbox" aria-multiselectable="true" hidden onclick="hidden = true"><li role="option">Java</ul>`);
  assert.equal((await page.fails('fill', 'combobox', { value: 'Java' })).reason, 'value_rejected');
});

test('what is only drawn anew when a picker opens is none of its options', async () => {
  const page = await visit(`<button role="combobox" onclick="side.innerHTML += '<p>Mull'">Port</button>
    <div id="side" style="cursor: pointer" onclick="log('side')"></div><div id="recent" style="position: absolute">
    <p style="cursor: pointer" onclick="log('recent')">Oban</div><script>onclick = () => (recent.innerHTML += '')</script>`);
  for (const value of ['Oban', 'Mull'])
    assert.equal((await page.fails('fill', 'combobox', { value, ...BRIEFLY })).reason, 'no_such_option');
  assert.deepEqual(await page.logged(), []);
});

test('a click on a read-only combobox goes to nothing else in its row', async () => {
  const row = (style, more) => `<div style="position: relative" onclick="log('row')"><div>
    <input role="combobox" readonly style="${style}"></div>${more}</div>`;
  for (const html of [
    row('', '<div style="position: absolute; inset: 0">Saving…</div>'),
    row('pointer-events: none', ''),
  ]) {
    const page = await visit(html);
    await page.fails('click', 'combobox', BRIEFLY);
    assert.deepEqual(await page.logged(), []);
  }
});

test('a field that waits for keyup hears of a fill, and one with suggestions says that none is chosen', async () => {
  const page = await visit('<input role="combobox" aria-expanded="false" onkeyup="log(value)">');
  assert.match(await page.act('fill', 'combobox', { value: 'Oban' }), /^The text is only typed/);
  assert.deepEqual(await page.logged(), ['Oban']);
});

test('a field that moves the focus on keyup is changed once', async () => {
  const page = await visit('<input onchange="log(value)" onkeyup="next.focus()"><input id="next">');
  await page.act('fill', 'textbox', { value: '1' });
  assert.deepEqual(await page.logged(), ['1']);
});

test('an option that only leaves its list has not been chosen', async () => {
  const page = await visit(`<button role="combobox" onclick="list.hidden = false; ariaExpanded = true">Size</button>
    <ul id="list" role="listbox" hidden onclick="event.target.remove()"><li role="option">S<li role="option">L</ul>`);
  assert.equal((await page.fails('fill', 'combobox', { value: 'L' })).reason, 'value_rejected');
});

test('a select is opened and filled though its input has no size, and its options no role', async () => {
  const page = await visit(`<p style="cursor: pointer" onclick="log('other')">Skye</p>
    <div onmousedown="list.hidden = false"><div><span id="shown">Pick</span>
    <input role="combobox" aria-readonly="true" style="scale: 0"></div></div>
    <div id="list" style="position: absolute" hidden onclick="log(shown.textContent = event.target.textContent); hidden = true">
    <p style="cursor: pointer">Mull<p style="cursor: pointer">Skye</div>`);
  await page.act('fill', 'combobox', { value: 'Skye' });
  assert.deepEqual(await page.logged(), ['Skye']);
});

test('an editor that takes its keys through a text area is told to select all', async () => {
  const page = await visit(`<textarea aria-roledescription="editor" style="position: absolute"
    onkeydown="event.key === 'a' && log(event.ctrlKey)">last line</textarea>`);
  assert.equal(page.body, 'textbox = "last line" partial');
  await page.act('fill', 'textbox', { value: 'new' });
  assert.equal((await page.logged())[0], true);
});

test('a drag follows a list that scrolls near its edge, and stays on a target that does not move with it', async () => {
  const items = Array.from({ length: 40 }, (_, index) => `<p id="i${index}" style="margin: 0; height: 50px">${index}`);
  const page =
    await visit(`${items.join('')}<p id="bin" style="position: fixed; bottom: 0; right: 0">Bin</p><style>p { user-select: none } #i13 { position: sticky; left: 0 }</style><script>let y = 0;
    onpointermove = (event) => (y = event.y);
    onpointerdown = () => (timer = setInterval(() => y > 0.8 * innerHeight && scrollBy(0, 10), 5));
    onpointerup = (event) => (clearInterval(timer), log(document.elementFromPoint(event.x, event.y).id));</script>`);
  await page.act('drag', { selector: '#i1' }, { to: { selector: '#i13' } });
  await page.act('drag', { selector: '#i12' }, { to: { selector: '#bin' } });
  assert.deepEqual(await page.logged(), ['i13', 'bin']);
});

test('a slider whose steps grow is brought back to a value that it passed', async () => {
  const marks = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 20, 30, 40, 50, 100, 200, 500, 1000];
  const page = await visit(`<script>at = 0</script><p role="slider" tabindex="0" aria-valuenow="0" style="height: 9px"
    onkeydown="at = Math.min(18, at + (event.key === 'ArrowRight' ? 1 : -1)); ariaValueNow = [${marks}][at]">`);
  await page.act('fill', 'slider', { value: '50' });
  assert.match(await page.look(), /slider = "50"/);
});

test('a handle that runs into another is no success', async () => {
  const handle = (id) => `<p id="${id}" role="slider" tabindex="0" aria-valuenow="0" style="height: 9px"></p>`;
  const page = await visit(`<div onkeydown="++event.target.ariaValueNow > 3 && high.focus()">
    ${handle('low')}${handle('high')}</div>`);
  assert.match((await page.fails('fill', 'slider', { value: '9' })).message, /other handle/);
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
