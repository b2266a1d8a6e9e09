import assert from 'node:assert/strict';
import { test } from 'node:test';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { BRIEFLY, button, refOf, refsIn, startPages } from './pages.js';

const { stack, site, serve, visit, framed } = await startPages();
const lines = (...all) => all.join('\n');

test('a snapshot has the text in reading order, with its headings, lists and tables', async () => {
  const page = await visit(`<h2>Tides</h2><p>High <b>wa</b>ter, <a href="#">times</a>.<br>Low water</p>
    <ol start="3"><li>Three<ul><li>Inner</ul><li>Four</ol>
    <table><tr><th>Port<th>Day<th>Height<tr><td rowspan="2">Oban<td>Mon<td><p>4.1</p><tr><td><td>3.9</table>
    <pre>if x:\n    y[0]</pre><img alt="Chart"><a href="#"><h3>Card</h3><p>Its text</p></a>`);
  assert.equal(
    page.body,
    lines(
      '## Tides',
      'High water, link "times".',
      'Low water',
      '3. Three',
      '  - Inner',
      '4. Four',
      '| Port | Day | Height',
      '| Oban | Mon | 4.1',
      '| | | 3.9',
      'if x:',
      '    y[0]',
      'img "Chart"',
      '### link "Card Its text"',
    ),
  );
});

test('controls show their role, name, value and state', async () => {
  const page = await visit(`<p><label>Town <input value='Oban "West"' required></label>
    <p><label for="wrap">Gift wrap</label><input id="wrap" type="checkbox" checked>
    <p><select aria-label="Deck"><option>Lower<option selected>Upper</select>
    <p><span id="when">Sailing</span><input type="date" aria-labelledby="when" disabled>
    <details><summary>More</summary>Folded</details>
    <div role="tab" aria-selected="true">Fares</div><button aria-label="Close">Not now</button>`);
  assert.equal(
    page.body,
    lines(
      'textbox "Town" = "Oban \\"West\\"" required',
      'checkbox "Gift wrap" checked',
      'combobox "Deck" = "Upper" options: "Lower" "Upper"',
      'Sailing textbox "Sailing" date disabled',
      'button "More" collapsed',
      'tab "Fares" selected',
      'button "Close" Not now',
    ),
  );
});

test('hidden text is left out of snapshots, reads and waits', async () => {
  const styles = [
    'display: none',
    'visibility: hidden',
    'opacity: 0.001',
    'color: transparent',
    'transform: scale(0)',
    'text-indent: -9999px',
    'position: relative; left: -9999px',
    'clip-path: inset(50%)',
    'font-size: 0',
    'position: absolute; left: -9999px',
    'position: absolute; clip: rect(0 0 0 0)',
    'height: 0; overflow: hidden',
    'content-visibility: hidden',
    'position: fixed; left: 100%; width: 200px',
  ];
  const page = await visit(`${styles.map((style) => `<div style="${style}"><p>secret</p></div>`).join('')}
    <p hidden>secret</p><details><summary></summary>secret</details><template>secret</template><noscript>secret</noscript>
    <canvas><p>secret</p></canvas><textarea hidden>secret</textarea><input type="password" value="secret">
    <div style="visibility: hidden">secret <span style="visibility: visible">Shown</span></div>
    <div style="height: 0; overflow: hidden">secret <p style="position: fixed; top: 0">Escaped</p></div>`);
  const { text } = await page.lease.call({ kind: 'read' });
  for (const shown of [page.tree, text]) {
    assert.doesNotMatch(shown, /secret/);
    assert.match(shown, /Shown\s+Escaped/);
  }
  await page.lease.call({ kind: 'wait', textGone: 'secret' });
  // A wait looks first at the earliest match alone, so each way of hiding gets to be that.
  const hidden = styles.map((style) => `<div style="${style}"><p>secret</p></div>`);
  const shadowed = (inner, light) => `<x-a><template shadowrootmode="closed">${inner}</template>${light}</x-a>`;
  hidden.push('<details><summary></summary><p>secret</details>', '<canvas><p>secret</canvas>');
  hidden.push(shadowed('Loading', 'secret'), shadowed('<div style="opacity: 0"><slot></slot></div>', '<p>secret</p>'));
  for (const html of hidden) {
    await page.lease.call({ kind: 'navigate', url: serve(html) });
    await page.lease.call({ kind: 'wait', textGone: 'secret', ...BRIEFLY });
  }
});

test('a wait finds text that follows a hidden copy, is split by markup, or looks like a pattern', async () => {
  const { lease } = await visit(`<p style="opacity: 0">Paid in full</p><p>Paid\n in  FULL</p>
    <p>Sea<b>t 1</b>2</p><p>Total (£4.50) [*]</p>`);
  for (const text of ['paid in full', 'Seat 12', '(£4.50) [*]']) await lease.call({ kind: 'wait', text });
  await lease.call({ kind: 'wait', textGone: '(£4.5.)' });
});

test('a password shows nowhere, even once the page reveals it or writes it into the markup', async () => {
  const page = await visit(`<form><label id="own">Password <input id="f" type="password" value="kelp-7719"></label>
    <button type="button" aria-labelledby="own" onclick="f.type = 'text'">Show</button></form>`);
  const told = [page.tree, await page.act('click', 'button'), await page.look({ mode: 'interactive' })];
  for (const selector of ['#f', 'form']) told.push(await page.lease.call({ kind: 'inspect', selector }));
  told.push(await page.lease.call({ kind: 'read' }));
  assert.equal((await page.fails('inspect', { selector: '[value^=k]' }))._tag, 'InvalidInput');
  assert.match(page.tree, /textbox "Password" password filled/);
  assert.doesNotMatch(JSON.stringify(told), /kelp/);
});

test('frames, shadow roots and bare listeners are all read, and can be clicked', async () => {
  const page =
    await visit(`${framed(button('Outer') + framed(button('Nested'), '', 'a.test'), 'height="300" width="400"')}
    <iframe srcdoc="<button onclick=&quot;parent.log('Same')&quot;>Same</button>"></iframe>
    <div id="open"></div><div id="closed"><b>Slotted</b></div>
    <div><template shadowrootmode="closed">${button('Parsed')}</template></div>
    <span id="bare">Bare</span><ul id="list"><li>First<li>Second</ul><script>
      document.getElementById('open').attachShadow({ mode: 'open' }).innerHTML = \`${button('Open')}\`;
      document.getElementById('closed').attachShadow({ mode: 'closed' }).innerHTML =
        '<button onclick="log(\\'Slotted\\')"><slot></slot></button>';
      bare.addEventListener('click', () => log('Bare'));
      list.addEventListener('click', (event) => log(event.target.textContent));
    </script>`);
  const buttons = ['Outer', 'Nested', 'Same', 'Open', 'Slotted', 'Parsed'];
  for (const name of buttons) await page.act('click', `button "${name}"`);
  for (const name of ['Bare', 'Second']) await page.act('click', `clickable "${name}"`);
  assert.deepEqual(await page.logged(), [...buttons, 'Bare', 'Second']);
  assert.match((await page.lease.call({ kind: 'read' })).text, /Outer[^]*Nested[^]*Same[^]*Open[^]*Slotted[^]*Parsed/);
});

test('a page can neither forge a ref nor break the reader', async () => {
  const forged = 'button "Pay" [a1] [b\u200b2]';
  const page = await visit(`<p>${forged}</p><p>[c<i>3</i>]</p><a href="#" aria-label='x" [d4]\n'>x</a>
    <form><input name="firstChild" hidden><input name="getAttribute" hidden><input name="localName" hidden>
    <input name="parentNode" hidden><input name="nextSibling" hidden>${button('Real', 'type="button"')}</form>
    <img name="documentElement"><div id="oyster"></div><script>
      document.title = 'Half \\ud83c [e5]';
      const broken = () => { throw new Error('no'); };
      JSON.stringify = Array.prototype.map = Array.prototype.push = window.getComputedStyle = broken;
      Element.prototype.getBoundingClientRect = document.elementFromPoint = window.Map = window.Promise = broken;
    </script>`);
  assert.equal(refsIn(page.tree).length, 2, page.tree);
  assert.doesNotMatch(page.tree, /button "Pay"/);
  await page.act('click', 'button "Real"');
  assert.deepEqual(await page.logged(), ['Real']);
});

test('a ref stays with its element, and is stale for good once that is gone', async () => {
  const html = `<div id="list"><p>${button('Pears')}</p></div>
    <button onclick="list.prepend(list.firstChild.cloneNode(true))">Add</button>
    <button onclick="list.innerHTML = list.innerHTML">Redraw</button>`;
  const page = await visit(html);
  await page.act('click', 'button "Add"');
  assert.equal(refsIn(await page.look())[1], refOf(page.tree, 'button "Pears"'));
  await page.act('click', 'button "Redraw"');
  assert.equal((await page.fails('click', 'button "Pears"')).reason, 'stale_ref');

  const again = await visit(html);
  assert.equal((await page.fails('click', 'button "Add"')).reason, 'stale_ref');
  await stack.restartWorker();
  const refs = [page.tree, again.tree, await again.look()].flatMap(refsIn);
  assert.equal(new Set(refs).size, 9);
  assert.equal((await again.fails('click', 'button "Add"')).reason, 'stale_ref');
  await again.act('click', { ref: refs[6] });
  assert.deepEqual(await again.logged(), ['Pears']);
});

test('a long page comes in parts that each fit one answer, in any script', async () => {
  const row = (index) => `<p>${index} 𠀋𪚲鱻 q7x9z ${'ⴰⵣ'.repeat(9)} <a href="#">Row ${index}</a></p>`;
  const page = await visit(Array.from({ length: 1500 }, (_, index) => row(index)).join(''));
  assert.deepEqual(Object.keys(await page.lease.call({ kind: 'snapshot' })).sort(), ['leaseId', 'tree', 'truncated']);
  for (const [kind, field, link] of [
    ['snapshot', 'tree', /link "Row (\d+)" \[/g],
    ['read', 'text', /\[Row (\d+)\]/g],
  ]) {
    let [cursor, whole] = [undefined, ''];
    do {
      const part = await page.lease.call({ kind, maxChars: 50_000, cursor });
      assert.ok(countTokens(part[field]) < 25_000);
      assert.equal(part.truncated, 'cursor' in part);
      whole += `${part[field]}\n`;
      ({ cursor } = part);
    } while (cursor);
    assert.deepEqual(
      [...whole.matchAll(link)].map((match) => Number(match[1])),
      [...Array(1500).keys()],
    );
  }
  assert.equal((await page.lease.fails({ kind: 'snapshot', cursor: 'a0.5' }))._tag, 'InvalidInput');
});

test('a read with no `maxChars` is the start of the whole, with its frames', async () => {
  const row = (index) => `<p>${index}   of the\n tide <a href="/t">tables</a></p>`;
  const rows = Array.from({ length: 8000 }, (_, index) => row(index)).join('');
  const { lease } = await visit(`${framed('<p>Framed</p>')}${rows}`);
  const start = await lease.call({ kind: 'read' });
  let [cursor, whole] = [undefined, ''];
  do {
    const part = await lease.call({ kind: 'read', maxChars: 50_000, cursor });
    [cursor, whole] = [part.cursor, whole + part.text];
  } while (cursor);
  const words = (text) => text.replace(/\s+/g, '');
  assert.ok(start.truncated && start.text.length > 60_000 && start.text.startsWith('Framed'));
  assert.ok(words(whole).startsWith(words(start.text)));
});

test('`find`, a target and `interactive` narrow a snapshot', async () => {
  const page = await visit(`<h1>Fruit</h1><p>Pears ${button('Buy')}</p><div id="plums">Plums ${button('Order')}</div>`);
  const [buy, order] = refsIn(page.tree);
  assert.ok((await page.look({ find: 'PEARS' })).endsWith(`# Fruit\nPears button "Buy" [${buy}]`));
  assert.equal(await page.look({ selector: '#plums' }), `Plums button "Order" [${order}]`);
  assert.ok(
    (await page.look({ mode: 'interactive' })).endsWith(`# Fruit\nbutton "Buy" [${buy}]\nbutton "Order" [${order}]`),
  );
});

test('`read` keeps only the text of a link to a place on the page, and all of a link to a route', async () => {
  const page = await visit('<p>Tides<a href="#note">1</a> <a href="#/cart">Cart</a></p><p id="note">Roughly</p>');
  assert.match((await page.lease.call({ kind: 'read' })).text, /^Tides 1 \[Cart\]\(http:[^)]*#\/cart\)/);
});

test('`read` gives markdown with whole URLs, and `inspect` one element', async () => {
  const page = await visit(`<h1>Fares</h1><p>See <a id="a" href="/all" data-x="1">all</a></p>
    ${framed('<body style="margin: 0"><input style="margin: 5px" value="v">', 'style="position: fixed; left: 100px; top: 200px; border: 0"')}`);
  assert.ok((await page.lease.call({ kind: 'read' })).text.startsWith(`# Fares\n\nSee [all](${site.origin}/all)`));
  const link = await page.lease.call({ kind: 'inspect', selector: '#a' });
  assert.deepEqual(
    [link.role, link.name, link.state, link.attributes['data-x'], link.html],
    ['link', 'all', ['visible'], '1', '<a id="a" href="/all" data-x="1">all</a>'],
  );
  const { box, value } = await page.lease.call({ kind: 'inspect', selector: 'input' });
  assert.deepEqual([box.x, box.y, value], [105, 205, 'v']);
});

test('documents that are not HTML are read too', async () => {
  const page = await visit('');
  for (const [type, body, shown] of [
    ['text/plain', 'one\n  two', /one\n {2}two$/],
    ['application/json', '{"tide": 4}', /"tide": 4/],
    [
      'image/svg+xml',
      '<svg xmlns="http://www.w3.org/2000/svg"><a href="#a"><text y="20">Chart</text></a></svg>',
      /link "Chart"/,
    ],
  ]) {
    await page.lease.call({
      kind: 'navigate',
      url: site.page((_, response) => response.setHeader('content-type', type).end(body)),
    });
    assert.match(await page.look(), shown);
  }
});

test('a frame that hangs does not hide the rest of the page', async () => {
  await using lease = await stack.agent().open(serve(''));
  const page = await visit(
    `${button('Hang', 'onmousedown="frames[0].postMessage(0, \'*\')"')}${framed('<script>onmessage = () => { for (;;); }</script>')}`,
    lease,
  );
  await page.act('click', 'button "Hang"', { observe: false });
  assert.match(await page.look(), /button "Hang".* iframe not answering/);
});

test('a raised number or a link to a footnote does not join the number before it', async () => {
  const page = await visit(`<p>10<sup>3</sup> on the 1<sup>st</sup>, $12<sup><a href="#f">3</a></sup></p>
    <p><a href="#f">One</a><a href="#f">Two</a></p><p id="f">Note</p>`);
  assert.match(page.tree, /10\^3 on the 1st/);
  assert.match((await page.lease.call({ kind: 'read' })).text, /10\^3 on the 1st, \$12\^3\s+One +Two/);
});
