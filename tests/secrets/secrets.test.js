import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { inflateSync } from 'node:zlib';
import { refOf, refsIn, startPages } from '../acting/pages.js';
import { resultOf, until } from '../support/index.js';

const { stack, site, serve, visit, framed } = await startPages();
const VALUE = 'Kelp "7719"&é/zebra';
/** What is left of it in any spelling but base64, if any part gets through. */
const LEAK = /kelp|7719|zebra/i;

/** A new team whose secrets may be typed on the site's own host. */
async function withSecrets(secrets = { key: { value: VALUE } }) {
  const agent = stack.agent({ secrets: Object.keys(secrets) });
  for (const [name, secret] of Object.entries(secrets)) {
    resultOf(
      await stack.admin.request('PUT', `/v1/teams/${agent.teamId}/secrets/${name}`, {
        ...secret,
        hosts: ['127.0.0.1'],
      }),
    );
  }
  return Object.assign(await agent.open(serve(''), { dialogs: 'ask', popups: 'report' }), { agent });
}

const SENDS = `<script>const send = (value) => fetch('/got', { method: 'POST', body: value })</script>`;
site.route('/got', '');
const received = () => site.hits('/got').at(-1)?.body;

test('a secret reaches the page, and none of its spellings reaches the agent', async () => {
  await using lease = await withSecrets();
  const page = await visit(
    `${SENDS}<input aria-label="Key" oninput="echo(this.value)"><div id="out"></div><script>function echo(value) {
      send(value);
      const bytes = (text) => btoa(String.fromCharCode(...new TextEncoder().encode(text)));
      const all = [value, value.toUpperCase(), encodeURIComponent(value), new URLSearchParams({ value }), JSON.stringify(value), bytes('me:' + value)];
      for (const text of all) out.append(Object.assign(document.createElement('p'), { textContent: 'Said ' + text, title: text }));
      out.insertAdjacentHTML('beforeend', '<p id="split">' + [...value].map((each) => '<b>' + each + '</b>').join('') + '</p>');
      out.append(Object.assign(document.createElement('a'), { href: '/?q=' + value, textContent: 'x'.repeat(992) + value }));
      out.append(Object.assign(document.createElement('select'), { ariaLabel: value }));
      out.lastChild.add(new Option(value));
      document.title = 'y'.repeat(192) + value;
      history.replaceState(null, '', '?q=' + encodeURIComponent(value));
      console.log(value);
    }</script>`,
    lease,
  );
  const told = [
    await page.act('fill', 'textbox', { secret: 'key' }),
    await page.look(),
    await page.look({ mode: 'interactive' }),
  ];
  assert.equal(received(), VALUE);
  assert.match(
    told[1],
    /textbox "Key" masked filled \[\w+\]\nSaid •••\nSaid •••\nSaid •••\nSaid value=•••\nSaid "•••"\nSaid bWU•••/,
  );
  for (const selector of ['input', '#split', 'a', 'body', 'p:first-child'])
    told.push(await lease.call({ kind: 'inspect', selector }));
  for (const operation of [
    { kind: 'read' },
    { kind: 'logs', source: 'console' },
    { kind: 'logs', source: 'network' },
    { kind: 'tabs', action: 'list' },
  ]) {
    told.push(await lease.call(operation));
  }
  told.push(
    await page.fails('click', { selector: 'p' }),
    await page.fails('fill', { selector: 'select' }, { value: 'no', timeoutMs: 1500 }),
  );
  // Markup between its letters must not hide it from this test.
  assert.doesNotMatch(
    JSON.stringify(told)
      .replace(/<\/?b>|\*/g, '')
      .replace(/"leaseId":"[^"]*"/g, ''),
    LEAK,
  );
});

test('a secret goes only where the token and its hosts allow, judged by the frame of the field', async () => {
  await using lease = await withSecrets();
  const page = await visit(
    `<input aria-label="Own" maxlength="5"><button>Go</button>${framed('<input aria-label="Other" oninput="log(this.value)">')}`,
    lease,
  );
  assert.equal((await page.fails('fill', 'textbox "Other"', { secret: 'key' })).httpStatus, 403);
  await page.act('click', 'textbox "Other"');
  assert.equal((await page.fails('type', {}, { secret: 'key' })).httpStatus, 403);
  assert.equal((await page.fails('fill', 'textbox "Own"', { secret: 'unlisted' })).httpStatus, 403);
  assert.equal((await page.fails('batch', {}, { steps: [{ kind: 'type', secret: 'unlisted' }] })).httpStatus, 403);
  assert.equal((await page.fails('fill', 'button', { secret: 'key' })).reason, 'not_editable');
  assert.equal((await page.fails('fill', 'textbox "Own"', { secret: 'key' })).reason, 'value_rejected');
  assert.equal((await page.fails('fill', 'textbox "Own"', { secret: 'key', value: 'x' }))._tag, 'InvalidInput');
  assert.deepEqual(await page.logged(), []);
  assert.equal((await page.look()).split('\n')[2], page.tree.split('\n')[2]);
});

test('a field stays masked through edits and a restart, and nothing can be copied out', async () => {
  await using lease = await withSecrets();
  const page = await visit(
    `<input aria-label="Key" oninput="out.textContent = this.value; this.setAttribute('value', this.value)">
    <p id="out"></p><div contenteditable aria-label="Note"></div><p><input aria-label="Other"></p>`,
    lease,
  );
  const told = [await page.act('type', 'textbox "Note"', { secret: 'key' })];
  const press = async (target, ...keys) => {
    for (const key of keys) told.push(await page.act('press', target, { key }));
  };
  await press('textbox "Note"', 'Control+a', 'Control+c');
  for (const keys of [
    ['Backspace'],
    ['Home', 'ArrowRight', 'x'],
    ['Home', 'Shift+End', 'Shift+ArrowLeft', 'Control+x'],
    ['Control+z'],
  ]) {
    told.push(await page.act('fill', 'textbox "Key"', { secret: 'key' }));
    await press('textbox "Key"', ...keys);
  }
  await page.act('fill', 'textbox "Key"', { secret: 'key' });
  const { box } = await lease.call({ kind: 'inspect', selector: '#out' });
  await page.act('click', { x: box.x + 9, y: box.y + 9 }, { count: 2 });
  await press({}, 'Control+c');
  await press('textbox "Other"', 'Control+v');
  assert.doesNotMatch(told.join('\n'), /elp|7719|zebr/i);
  assert.match(await page.look(), /textbox "Other" \[/);

  await page.act('fill', 'textbox "Key"', { value: 'ordinary' });
  await stack.restartWorker();
  assert.match(await page.look(), /textbox "Key" masked filled \[[^]*textbox "Note" masked filled \[/);
  assert.doesNotMatch(JSON.stringify(await lease.call({ kind: 'inspect', selector: '[oninput]' })), /ordinary/);
});

test('neither `find`, `wait` nor a selector tells a right guess from a wrong one', async () => {
  await using lease = await withSecrets();
  const page = await visit(
    `<input type="password" oninput="this.defaultValue = out.textContent = out.dataset.echo = this.value"><p id="out" lang="en"></p>`,
    lease,
  );
  await page.act('fill', 'textbox', { secret: 'key' });
  const selectors = ['[value^=G]', '[data-echo*="G"]', 'body:has([ DATA-\\65 cho /**/ ^= G i])', '[*|data-echo^=G'];
  const answers = [];
  for (const guess of ['Kel', 'Oar']) {
    const calls = [
      { kind: 'snapshot', find: guess },
      { kind: 'wait', text: guess, timeoutMs: 700 },
      ...selectors.map((selector) => ({ kind: 'inspect', selector: selector.replace('G', guess) })),
    ];
    const replies = [];
    for (const call of calls) replies.push(JSON.stringify((await lease.send(call)).json).replaceAll(guess, 'G'));
    answers.push(replies);
  }
  assert.deepEqual(answers[0], answers[1]);
  assert.equal((await lease.call({ kind: 'inspect', selector: '[lang^=e]' })).attributes['data-echo'], '•••');
});

test('a secret that spells a role or a ref damages neither', async () => {
  await using lease = await withSecrets({ role: { value: 'button' } });
  const page = await visit('<input aria-label="Key"><button onclick="log(1)">A button</button>', lease);
  await page.act('fill', 'textbox', { secret: 'role' });
  const tree = await page.look();
  assert.deepEqual(refsIn(tree), refsIn(page.tree));
  await page.act('click', { ref: refOf(tree, 'button "A •••"') });
  assert.deepEqual(await page.logged(), [1]);
});

test('a one-time code is spread over its boxes', async () => {
  await using lease = await withSecrets({ code: { otp: 'GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ' } });
  const box = `<input maxlength="1" oninput="this.nextElementSibling?.focus() ?? send([...this.form].map((each) => each.value).join(''))">`;
  const page = await visit(`${SENDS}<form>${box.repeat(6)}</form>`, lease);
  const changes = await page.act('type', 'textbox', { secret: 'code' });
  await until(() => site.hits('/got').some(({ body }) => /^\d{6}$/.test(body)));
  assert.equal(changes.match(/textbox masked filled/g).length, 6);
});

test('a code that the page shares out among its boxes is masked in each', async () => {
  await using lease = await withSecrets({ code: { value: '8342' } });
  const share = `[...this.value].forEach((digit, index) => { this.form[index].value = digit; this.form[index].focus(); })`;
  const page = await visit(`<form>${`<input oninput="${share}">`.repeat(4)}</form>`, lease);
  assert.equal((await page.act('fill', 'textbox', { secret: 'code' })).match(/textbox masked filled/g).length, 4);
});

test('a secret that the page puts into another field, or splits, cannot be read in parts', async () => {
  await using lease = await withSecrets();
  const page = await visit(
    `<input aria-label="Key"><input id="again" aria-label="Again"><code><b id="one"></b><b id="two"></b></code>
    <button onclick="again.value = document.querySelector('input').value; one.append(again.value.slice(0, 9)); two.append(again.value.slice(9))">Go</button>`,
    lease,
  );
  await page.act('fill', 'textbox "Key"', { secret: 'key' });
  const told = [await page.act('click', 'button'), await page.act('press', 'textbox "Again"', { key: 'Backspace' })];
  for (const kind of ['snapshot', 'read', 'inspect'])
    for (const selector of ['#one', '#two', 'code b']) told.push((await page.fails(kind, { selector })).message);
  assert.doesNotMatch(told.join(), /elp|7719|zebr/i);
});

test('a secret is masked across drawn cells, placed text and an editor’s link', async () => {
  await using lease = await withSecrets();
  const page = await visit(
    `<input oninput="for (const [name, part] of [['b', value.slice(0, 9)], ['a', value.slice(9)]])
      for (const each of document.querySelectorAll(name)) each.append(part)">
    <div role="row"><div role="cell"><b></b></div><div role="cell"><a></a></div></div>
    <p><b style="position: absolute; top: 99px"></b><a style="position: absolute; top: 98px; left: 99px"></a></p>
    <div contenteditable><b></b><a href="/"></a></div>
    <div contenteditable><b></b><a href="mailto:zebra" contenteditable="false"></a></div>`,
    lease,
  );
  const told = (await page.act('fill', 'textbox', { secret: 'key' })) + (await lease.call({ kind: 'read' })).text;
  assert.match(told, /textbox = "•••"/);
  assert.doesNotMatch(told.replace(/127\.0\.0\.1:\d+/g, ''), LEAK);
});

test('a secret is not added to an editor that shows only a part of its text', async () => {
  await using lease = await withSecrets();
  const page = await visit('<pre contenteditable><div>First</div><div style="height: 900px"></div></pre>', lease);
  assert.equal((await page.fails('type', 'textbox', { secret: 'key' })).reason, 'not_editable');
  assert.equal(await page.look(), page.tree);
});

test('text can be typed after a secret', async () => {
  await using lease = await withSecrets({ user: { value: 'ines' } });
  const page = await visit(`${SENDS}<input type="email" onkeydown="event.key === 'Enter' && send(this.value)">`, lease);
  await page.act('fill', 'textbox', { secret: 'user' });
  await page.act('type', 'textbox', { text: '@a.test\n' });
  assert.equal(received(), 'ines@a.test');
});

/** The drawing commands and fonts of a PDF. */
const streamsOf = (pdf) =>
  [...pdf.toString('latin1').matchAll(/\nstream\n([^]*?)\nendstream|> stream\n([^]*?)\nendstream/g)].map(
    ([, one, other]) => {
      const bytes = Buffer.from(one ?? other, 'latin1');
      return (bytes[0] === 0x78 ? inflateSync(bytes) : bytes).toString('latin1');
    },
  );

const glyphsOf = (pdf) =>
  new Set(
    streamsOf(pdf)
      .join()
      .match(/<[\dA-F]+> Tj/g),
  );

test('pictures and PDFs are the same whatever the secret, and leave the page as it was', async () => {
  await using lease = await withSecrets({ one: { value: 'kelp-7719' }, two: { value: 'WRACK_482' } });
  const echo = framed('<p id="out"></p><script>onmessage = (event) => (out.textContent = event.data)</script>');
  const page = await visit(
    `<input style="outline: 0; caret-color: transparent" oninput="out.textContent = other.placeholder = this.value; frames[0].postMessage(this.value, '*')">
    <p id="out" style="color: red"></p><input id="other">${echo}<button onclick="document.title = out.textContent">Title</button>`,
    lease,
  );
  const blank = await lease.call({ kind: 'screenshot' });
  const [pictures, pdfs] = [[], []];
  for (const secret of ['one', 'two']) {
    await page.act('fill', 'textbox', { secret });
    await until(async () => (await page.look()).includes('•••\n(end of iframe)'));
    pictures.push(await lease.call({ kind: 'screenshot' }));
    pdfs.push(glyphsOf(await lease.call({ kind: 'pdf' })));
  }
  assert.ok(pictures[0].equals(pictures[1]) && !pictures[0].equals(blank));
  assert.ok(pdfs[0].size > 0);
  assert.deepEqual(pdfs[0], pdfs[1]);
  assert.equal((await lease.call({ kind: 'inspect', selector: 'body > input + p' })).attributes.style, 'color: red;');
  await page.act('click', 'button');
  assert.match((await lease.fails({ kind: 'pdf' })).message, /title/);
});

test('a picture waits for a cross-site frame that is slow to draw, and leaves out one that does not', async () => {
  await using lease = await withSecrets();
  const words = '<span>word </span>'.repeat(4_000);
  const slow = framed(`<h1 style="height: 40px; overflow: hidden">${VALUE}</h1>${words}`);
  const page = await visit(`<input style="outline: 0; caret-color: transparent">${slow}`, lease);
  await page.act('fill', 'textbox', { secret: 'key' });
  const pictures = new Set();
  for (let taken = 0; taken < 20; taken++) {
    pictures.add((await lease.call({ kind: 'screenshot' })).toString('base64'));
    // Lets the frame draw itself uncovered again.
    await sleep(100);
  }
  assert.equal(pictures.size, 1);

  const far = (text) => `<p>Top</p><div style="margin-top: 5000px">${framed(`<h1>${text}</h1>`)}</div>`;
  const whole = async (html) => (await visit(html, lease), lease.call({ kind: 'screenshot', fullPage: true }));
  assert.ok((await whole(far(VALUE))).equals(await whole(far(VALUE.toUpperCase()))));
});

test('what a member types into a password field is masked, even if the page clears it at once', async () => {
  await using lease = await withSecrets({});
  const page = await visit(
    `<input type="password" autofocus oninput="if (this.value.length > 8) { out.textContent = 'Hello ' + this.value; this.value = '' }"><p id="out"></p>`,
    lease,
  );
  const member = stack.member(lease.agent.teamId);
  const path = `/v1/leases/${lease.leaseId}`;
  resultOf(await member.request('POST', `${path}/takeover`, {}));
  for (const action of [{ kind: 'type', text: 'kelp-7719' }, { kind: 'resume' }])
    resultOf(await member.request('POST', `${path}/member`, action));
  assert.match(await page.look(), /Hello •••$/);
  assert.doesNotMatch(stack.logs.join('\n'), /kelp/i);
});

for (const [place, wrap] of Object.entries({
  page: (html) => html,
  frame: (html) => `<iframe src="${serve(html)}" style="position: fixed; inset: 0"></iframe>`,
})) {
  test(`a password that is typed in a ${place} after a restart is masked, and no start of it is`, async () => {
    await using lease = await withSecrets({});
    await visit(
      wrap(`<input type="password" style="position: fixed; inset: 0; height: 60px"
        oninput="if (this.value.length > 11) { out.textContent = 'Hello ' + this.value; this.value = '' }">
        <p id="out" style="margin-top: 70px"></p><p>Guess kelp-7719</p>`),
      lease,
    );
    await stack.restartWorker();
    const member = stack.member(lease.agent.teamId);
    const path = `/v1/leases/${lease.leaseId}`;
    resultOf(await member.request('POST', `${path}/takeover`, {}));
    for (const action of [{ kind: 'click', x: 30, y: 30 }, { kind: 'type', text: 'kelp-7719-ab' }, { kind: 'resume' }])
      resultOf(await member.request('POST', `${path}/member`, action));
    assert.match((await lease.call({ kind: 'snapshot' })).tree, /Hello •••\n\s*Guess kelp-7719/);
  });
}
