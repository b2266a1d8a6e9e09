import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { build } from 'esbuild';
import { until } from '../support/index.js';
import { BRIEFLY, refOf, startPages } from './pages.js';

const { site, visit, slowly } = await startPages();

async function visitApp(name, before = '') {
  const entryPoints = [join(import.meta.dirname, 'widgets', `${name}.js`)];
  const [{ text }] = (await build({ entryPoints, bundle: true, minify: true, write: false })).outputFiles;
  return visit(`${before}<div id="app"></div><script src="${site.route(`/${name}.js`, text)}"></script>`);
}

test('React: controlled fields, a handler on a div, and a portal that fetches', async () => {
  const page = await visitApp('react', `<script>fareUrl = '${slowly('£12')}'</script>`);
  const form = { town: 'Porto', deck: 'Upper', day: '2027-03-04', seats: '4', bicycle: true };
  const steps = Object.entries(form).map(([name, value]) => ({
    kind: 'fill',
    ref: refOf(page.tree, `"${name}"`),
    value,
  }));
  await page.act('batch', {}, { steps });
  assert.match((await page.fails('fill', 'textbox "code"', { value: 'a1' })).message, /now holds "1"/);
  await page.act('click', { ref: refOf(await page.act('click', 'clickable "Review"'), 'button "Pay £12"') });
  assert.deepEqual(await page.logged(), [{ ...form, code: '1' }]);
});

test('Vue: models, keys and a keyed list', async () => {
  const page = await visitApp('vue');
  assert.match(await page.act('type', 'textbox "Task"', { text: 'Paint\n' }), /\+ clickable "Finish Paint"/);
  await page.act('fill', 'textbox "Note"', { value: 'calm' });
  await page.act('fill', 'listbox', { value: ['Mon', 'Tue'] });
  const changes = await page.act('click', 'clickable "Finish Moor"');
  assert.match(changes, /- clickable "Finish Moor"[^]*\+ 2 left; calm; Mon,Tue/);
  assert.equal((await page.fails('click', 'clickable "Finish Moor"')).reason, 'stale_ref');
});

test('Shoelace: fields in shadow roots, a select of its own, and a dialog', async () => {
  const page = await visitApp('shoelace');
  await page.act('fill', { selector: 'sl-input' }, { value: 'Oban' });
  await page.act('fill', 'combobox "Deck"', { value: 'Upper' });
  for (const thing of ['checkbox "Bicycle"', 'switch "Meal"', 'radio "Return"'])
    await page.act('fill', thing, { value: true });
  const book = refOf(await page.act('click', 'button "Review"'), 'button "Book"');
  assert.equal((await page.fails('click', 'checkbox "Bicycle"')).reason, 'covered');
  await page.act('click', { ref: book });
  assert.deepEqual(await page.logged(), [{ town: 'Oban', deck: 'u', bicycle: 'on', meal: 'on', trip: 'r' }]);
});

for (const options of ['{}', '{ forceFallback: true }', '{ delay: 200 }']) {
  test(`Sortable with ${options}: an item is dragged to another list, and within one`, async () => {
    const page = await visitApp('sortable', `<script>options = ${options}</script>`);
    const drag = (item, to) => page.act('drag', `"${item}"`, { to: { ref: refOf(page.tree, `"${to}"`) } });
    await drag('Bean', 'Leek');
    await drag('Apple', 'Corn');
    const lists = (await page.logged()).map((both) => both.join(' and '));
    assert.deepEqual(lists, ['Apple,Corn and Yam,Bean,Leek', 'Corn,Apple and Yam,Bean,Leek']);
  });
}

test('CodeMirror: a text of which only a part is drawn is added to and replaced as a whole', async () => {
  const lines = (name) => Array.from({ length: 400 }, (_, index) => `${name}${index} = 0`).join('\n');
  const held = [];
  const reportUrl = site.page((_, response, body) => response.end(void held.push(String(body))));
  const settings = `source = ${JSON.stringify(lines('a'))}; reportUrl = '${reportUrl}'`;
  const page = await visitApp('codemirror', `<script>${settings}</script>`);
  assert.match(page.body, /" partial$/);
  await page.act('type', 'textbox', { text: ';' });
  await until(() => held.at(-1) === `${lines('a')};`);
  assert.equal((await page.fails('fill', 'textbox', { value: `too many\n${lines('a')};` })).reason, 'value_rejected');
  for (const value of [lines('b'), 'if a:\n    b()\n\n\tc()']) {
    await page.act('fill', 'textbox', { value });
    await until(() => held.at(-1) === value);
  }
  const short = await page.look();
  await page.act('fill', 'textbox', { value: lines('c') });
  await until(() => held.at(-1) === lines('c'));
  assert.ok(short.includes('textbox = "if a:\\n    b()\\n\\n\\tc()" ['), short);
});

test('Inputmask and Choices: a mask that mixes two values, a price, and a select that only carries its widget’s value', async () => {
  const page = await visitApp('fields');
  assert.doesNotMatch(page.body, /options:/);
  assert.match((await page.fails('fill', { selector: 'select' }, { value: 'Mull', ...BRIEFLY })).message, /the widget/);
  assert.match((await page.fails('fill', 'textbox "Day"', { value: '16/07/2029' })).message, /clear it and `type`/);
  await page.act('press', 'textbox "Day"', { key: 'Control+a' });
  await page.act('type', {}, { text: '16072029' });
  await page.act('fill', 'textbox "Fare"', { value: '1234.5' });
  for (const value of ['Mull', 'Tiree']) await page.act('fill', 'combobox', { value });
  await page.act('click', 'button "Send"');
  assert.deepEqual(await page.logged(), [['16/07/2029', '1,234.50', 'Mull', 'Tiree']]);
});
