import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BRIEFLY, button, startPages } from './pages.js';

const { stack, serve, visit, framed } = await startPages();
const LOG_CHANGES = `<body onchange="log(event.target.type === 'checkbox' ? event.target.checked : event.target.value)">`;

const FILLABLE = [
  ['a text field', '<input value="old">', 'Porto 🦪'],
  ['a field with nothing', '<input value="old">', ''],
  ['a text area', '<textarea>old</textarea>', 'one\r\ntwo', 'one\ntwo'],
  ['a number', '<input type="number" value="1">', 12.5, '12.5'],
  ['a password', '<input type="password">', 'kelp 77'],
  ['a date', '<input type="date">', ' 2027-01-31 ', '2027-01-31'],
  ['a colour', '<input type="color">', '#FF8800', '#ff8800'],
  ['a slider', '<input type="range" step="5">', '35'],
  [
    'a select by label before value',
    '<select><option value="1">0<option value="2">1<option value="3">2</select>',
    '2',
    '3',
  ],
  ['a select whatever the case', '<select><option>Lower<option>Upper deck</select>', ' upper  DECK', 'Upper deck'],
  ['a checkbox', '<input type="checkbox">', true],
  ['a checkbox with no size', '<input type="checkbox" style="width: 0; height: 0; margin: 0; opacity: 0">', true],
  ['a checkbox that is not displayed', '<input type="checkbox" checked hidden>', false],
  ['a radio', '<input type="radio" value="return">', true, 'return'],
  ['a field that is read-only until it has the focus', '<input readonly onfocus="this.readOnly = false">', 'Oban'],
  [
    'a field that lays out its value',
    `<input oninput="this.value = this.value.replace(/^(\\d{3})/, '($1) ')">`,
    '5550142',
    '(555) 0142',
  ],
];
for (const [what, control, value, seen = value] of FILLABLE) {
  test(`fill sets ${what}, with one change event`, async () => {
    const page = await visit(`${LOG_CHANGES}<label>Field ${control}</label>${button('Next')}`);
    await page.act('fill', ' "Field"', { value });
    await page.act('click', 'button "Next"');
    assert.deepEqual(await page.logged(), [seen, 'Next']);
  });
}

const UNFILLABLE = [
  ['is read-only', '<input readonly>', 'x', 'not_editable'],
  ['is disabled', '<input disabled>', 'x', 'disabled'],
  ['is under an overlay', '<input><div style="position: fixed; inset: 0">Wait</div>', 'x', 'covered'],
  ['is too short for it', '<input maxlength="3">', 'abcd', 'value_rejected'],
  ['undoes it a moment later', `<input oninput="setTimeout(() => (this.value = ''), 200)">`, 'x', 'value_rejected'],
  [
    'undoes it after many promises',
    `<input onchange="(async () => { for (let turn = 0; turn < 500; turn++) await 0; this.value = '' })()">`,
    'x',
    'value_rejected',
  ],
  ['takes numbers', '<input type="number">', 'ten', 'value_rejected'],
  ['takes dates', '<input type="date">', '31/01/2027', 'value_rejected'],
  ['ends below it', '<input type="range" max="10">', '11', 'value_rejected'],
  ['refuses the click', '<input type="checkbox" onclick="return false">', true, 'value_rejected'],
  ['has no such option', '<select><option>A</select>', 'B', 'no_such_option'],
  ['has that option disabled', '<select><option>A<option disabled>B</select>', 'B', 'disabled'],
  ['has two such options', '<select><option>A<option value="1">B<option value="2">B</select>', 'B', 'ambiguous'],
  ['gives its focus away', '<input onfocus="this.blur()">', 'x', 'not_editable'],
];
for (const [why, control, value, reason] of UNFILLABLE) {
  test(`fill fails on a field that ${why}`, async () => {
    const page = await visit(control.replace(/^<\w+/, '$& aria-label="Field"'));
    assert.equal((await page.fails('fill', ' "Field"', { value, ...BRIEFLY })).reason, reason);
  });
}

for (const [what, control, value, undo] of [
  ['a field', '<input>', 'x', "field.value = ''"],
  ['a checkbox', '<input type="checkbox">', true, 'field.checked = false'],
  ['a select', '<select><option>A<option>B</select>', 'B', "field.value = 'A'"],
  ['a date', '<input type="date">', '2027-01-31', "field.value = ''"],
]) {
  test(`fill fails on ${what} that a queued task undoes`, async () => {
    for (const queue of ['postMessage(0)', 'scheduler.postTask(onmessage)']) {
      const field = control.replace(/^<\w+/, `$& id="field" onchange="${queue}"`);
      const page = await visit(`${field}<script>onmessage = () => (${undo})</script>`);
      assert.equal((await page.fails('fill', { selector: '#field' }, { value })).reason, 'value_rejected', queue);
    }
  });
}

test('a refused password is not told back', async () => {
  const page = await visit('<input type="password" maxlength="5">');
  assert.doesNotMatch((await page.fails('fill', 'textbox', { value: 'kelp-7719' })).message, /kelp/);
});

test('fill sets editors, lists of options, and fields in frames and under floating labels', async () => {
  const page = await visit(`<div contenteditable aria-label="Letter"><p>An old <b>draft</b></p></div>
    <select multiple aria-label="Days"><option selected>Mon<option>Tue<option>Wed</select>
    <p><input aria-label="Town"><span style="position: absolute; left: 0; width: 300px; height: 40px"></span></p><br>
    ${framed('<input aria-label="Card">')}`);
  assert.match(
    await page.act('fill', 'textbox "Letter"', { value: 'Dear Ines,\nhello' }),
    /"Letter" = "Dear Ines,\\nhello"/,
  );
  assert.match(await page.act('fill', 'listbox', { value: ['Tue', 'Wed'] }), /"Days" = "Tue, Wed"/);
  assert.match(await page.act('fill', 'textbox "Town"', { value: 'Oban' }), /"Town" = "Oban"/);
  assert.match(await page.act('fill', 'textbox "Card"', { value: '4242' }), /"Card" = "4242"/);
});

test('fill works the controls that a page draws itself', async () => {
  const page = await visit(`<div role="switch" aria-checked="false" onclick="this.ariaChecked = true">Lights</div>
    <div role="slider" tabindex="0" aria-label="Speed" aria-valuenow="2"
      onkeydown="this.ariaValueNow = +this.ariaValueNow + (event.key === 'ArrowRight' ? 2 : -2)">o</div>
    <div id="port" role="combobox" aria-label="Port" onclick="setTimeout(() => (ports.hidden = false), 100)">None</div>
    <div id="ports" role="listbox" hidden onclick="port.textContent = event.target.textContent; this.hidden = true">
      <div role="option">Oban</div><div role="option">Mallaig</div></div>`);
  assert.match(await page.act('fill', 'switch', { value: true }), /switch "Lights" checked/);
  assert.match(await page.act('fill', 'slider', { value: '8' }), /"Speed" = "8"/);
  assert.equal((await page.fails('fill', 'slider', { value: '5' })).reason, 'value_rejected');
  assert.match(await page.act('fill', 'combobox', { value: 'mallaig' }), /"Port" = "Mallaig"/);
});

test('a picker that ignores the click is not taken at a word that merely holds the label', async () => {
  const page = await visit(`<div role="combobox" aria-label="Male or not" onclick="list.hidden = false">Female</div>
    <div id="list" role="listbox" hidden onclick="this.hidden = true"><div role="option">Male</div></div>`);
  assert.equal((await page.fails('fill', 'combobox', { value: 'Male' })).reason, 'value_rejected');
});

test('a picker that opens into a text field is not taken at its word while its list is still open', async () => {
  const page = await visit(`<input id="port" role="combobox" aria-label="Port" readonly
      onclick="this.readOnly = ports.hidden = false; this.ariaExpanded = 'true'">
    <div id="ports" role="listbox" hidden onclick="port.value = 'Search for Oban'"><div role="option">Oban</div></div>`);
  assert.equal((await page.fails('fill', 'combobox', { value: 'Oban' })).reason, 'value_rejected');
});

test('a frame that may run no scripts, and a closed shadow root, can be filled in', async () => {
  const page =
    await visit(`${framed('<input aria-label="Town"><input type="checkbox" aria-label="Meal">', 'sandbox')}<div id="host"></div>
    <script>host.attachShadow({ mode: 'closed' }).innerHTML = '<input aria-label="Inner">'</script>`);
  assert.match(await page.act('fill', 'textbox "Town"', { value: 'Oban' }), /"Town" = "Oban"/);
  assert.match(await page.act('fill', 'checkbox', { value: true }), /"Meal" checked/);
  assert.match(await page.act('type', 'textbox "Inner"', { text: 'Mull' }), /"Inner" = "Mull"/);
});

test('a page that may run no scripts takes every kind of input', async () => {
  const headers = { 'content-type': 'text/html', 'content-security-policy': 'sandbox' };
  const html = '<input id="town" aria-label="Town"><input id="meal" type="checkbox" aria-label="Meal">';
  const { lease } = await visit('');
  const act = async (kind, fields) => (await lease.call({ kind, observe: true, ...fields, ...BRIEFLY })).changes;
  await act('navigate', { url: stack.site.page((_, response) => response.writeHead(200, headers).end(html)) });
  assert.match(await act('fill', { selector: '#town', value: 'Oban' }), /"Town" = "Oban"/);
  assert.match(await act('press', { key: 'Backspace' }), /"Town" = "Oba"/);
  assert.equal(await act('hover', { selector: '#meal' }), 'Nothing changed.');
  assert.match(await act('fill', { selector: '#meal', value: true }), /"Meal" checked/);
});

test('input that a slow page has yet to handle is not checked early', async () => {
  const stall = 'for (const end = Date.now() + 60; Date.now() < end; );';
  const page = await visit(`<input aria-label="Town" onbeforeinput="${stall}" onchange="log(this.value)">
    <button onmousedown="${stall}" ondblclick="setTimeout(() => (this.textContent = 'Twice'), 100)">Once</button>`);
  await page.act('fill', 'textbox', { value: 'Oban' });
  assert.match(await page.act('click', 'button', { count: 2 }), /"Twice"/);
  assert.deepEqual(await page.logged(), ['Oban']);
});

test('a key that sends the focus into a frame is not waited on', async () => {
  const page = await visit(`<input aria-label="Town" autofocus>${framed('<input aria-label="Inner">')}`);
  const { changes } = await page.lease.call({ kind: 'press', key: 'Tab', observe: true, ...BRIEFLY });
  assert.doesNotMatch(changes, /busy/i);
  assert.match(await page.act('fill', 'textbox "Town"', { value: 'Oban' }), /"Town" = "Oban"/);
});

test('a script that takes the focus away does not get the text', async () => {
  const page = await visit(
    `<input aria-label="Town" onfocus="queueMicrotask(() => thief.focus())"><input id="thief" oninput="log(this.value)">`,
  );
  await page.fails('fill', 'textbox "Town"', { value: 'Oban', ...BRIEFLY });
  await page.fails('type', 'textbox "Town"', { text: 'Oban', ...BRIEFLY });
  assert.deepEqual(await page.logged(), []);
});

test('type adds to a field with a real key for each character', async () => {
  const page = await visit(
    `<input type="email" value="a" onkeydown="log(event.isTrusted && event.key + event.keyCode)"><textarea></textarea>`,
  );
  assert.match(await page.act('type', { selector: 'input' }, { text: 'Bé@' }), /= "aBé@"/);
  assert.deepEqual(await page.logged(), ['B66', 'é0', '@50']);
  const long = `👩‍👧 one\ttwo\n${'three '.repeat(60)}.`;
  await page.act('type', { selector: 'textarea' }, { text: long });
  assert.equal((await page.lease.call({ kind: 'inspect', selector: 'textarea' })).value, long);
});

test('type follows the focus from box to box, and refuses a field that takes no text', async () => {
  const box = '<input maxlength="1" oninput="log(this.value); this.nextElementSibling.focus()">';
  const page = await visit(`${box.repeat(3)}<input readonly aria-label="Locked">`);
  await page.act('type', 'textbox', { text: '482' });
  assert.deepEqual(await page.logged(), ['4', '8', '2']);
  assert.equal((await page.fails('type', 'textbox "Locked"', { text: 'x', ...BRIEFLY })).reason, 'not_editable');
});

test('press takes keys and chords, and tells where the focus went', async () => {
  const page = await visit(
    `<form onsubmit="log(this.q.value); return false"><input name="q" value="old"><button>Find</button></form>`,
  );
  await page.act('press', 'textbox', { key: 'ctrl+A' });
  await page.act('press', {}, { key: 'Shift+n' });
  await page.act('press', {}, { key: 'Enter' });
  assert.deepEqual(await page.logged(), ['N']);
  assert.match(await page.act('press', {}, { key: 'Tab' }), /^Focus: button "Find"/);
  assert.match((await page.fails('press', {}, { key: 'Hello' })).message, /not a key/);
});

test('each lease has a clipboard of its own', async () => {
  const html = `<input aria-label="From" value="mine"><input aria-label="To" onpaste="log(event.clipboardData.getData('text'))">
    <button onclick="navigator.clipboard.writeText('written')">Write</button>
    <button onclick="document.querySelector('input').select(); document.execCommand('copy')">Exec</button>
    <button onclick="navigator.clipboard.readText().then(log, () => log('refused'))">Read</button>`;
  const page = await visit(html);
  await using lease = await stack.agent().open(serve(''));
  const other = await visit(html, lease);

  await page.act('click', 'button "Write"');
  assert.match(await page.act('press', 'textbox "To"', { key: 'Control+v' }), /"To" = "written"/);
  await page.act('click', 'button "Exec"');
  await page.act('press', 'textbox "To"', { key: 'Shift+Insert' });
  await page.act('press', {}, { key: 'Control+a' });
  await page.act('press', {}, { key: 'Control+x' });
  await page.act('press', {}, { key: 'Control+v' });
  assert.deepEqual((await page.logged()).slice(0, 2), ['written', 'mine']);
  assert.match((await page.logged())[2], /^(writtenmine|minewritten)$/);

  for (const key of ['Control+v', 'Shift+Insert']) await other.act('press', 'textbox "To"', { key });
  await other.act('click', 'textbox "To"', { button: 'middle' });
  await other.act('click', 'button "Read"');
  assert.doesNotMatch(
    JSON.stringify([await other.logged(), await other.look({ selector: '[onpaste]' })]),
    /written|mine/,
  );
});

test('files reach an input, a button that opens a chooser, and a drop zone', async () => {
  const page = await visit(`<label>Photo <input type="file" hidden onchange="tell(this.files)"></label>
    <button onclick="Object.assign(document.createElement('input'), { type: 'file', onchange() { tell(this.files); } }).click()">Pick</button>
    <div ondrop="tell(event.dataTransfer.files)">Drop</div>
    <script>const tell = ([file]) => log(file.name + file.size)</script>`);
  const file = { name: 'a.txt', contentType: 'text/plain', base64: btoa('tide') };
  for (const target of ['button "Photo" file', 'button "Pick"', 'clickable "Drop"'])
    await page.act('upload', target, { files: [file] });
  assert.deepEqual(await page.logged(), ['a.txt4', 'a.txt4', 'a.txt4']);
  assert.equal((await page.fails('upload', 'button "Photo"', { files: [file, file] })).reason, 'value_rejected');
});
