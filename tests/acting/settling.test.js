import assert from 'node:assert/strict';
import { test } from 'node:test';
import { refOf, startPages } from './pages.js';

const { site, serve, visit, framed, slowly } = await startPages();
const never = site.page(() => {});
const onClick = (code, rest = '') => `<button id="go">Go</button><p id="out">Before</p>
  <script>const show = (text) => (out.textContent = text); go.onclick = () => { ${code} }; ${rest}</script>`;

const WORK = {
  'a request': `fetch('${slowly('After')}').then((response) => response.text()).then(show)`,
  'an XMLHttpRequest': `const x = new XMLHttpRequest(); x.onload = () => show(x.response); x.open('GET', '${slowly('After')}'); x.send()`,
  'a debounced chain of requests': `setTimeout(async () => { await fetch('${slowly('')}'); show(await (await fetch('${slowly('After')}')).text()); }, 300)`,
  'a module': `import('${slowly('export default "After"', 300, 'text/javascript')}').then((module) => show(module.default))`,
  'two frames': `requestAnimationFrame(() => requestAnimationFrame(() => show('After')))`,
  'a message to itself': `const { port1, port2 } = new MessageChannel(); port1.onmessage = () => show('After'); port2.postMessage(0)`,
  'a message to its window': `onmessage = () => setTimeout(show, 100, 'After'); postMessage(0)`,
  'a scheduled task': `scheduler.postTask(() => setTimeout(show, 100, 'After'))`,
  'a javascript: URL': `window.later = () => setTimeout(show, 100, 'After'); location = 'javascript:void later()'`,
  "a dialog's closing": `const dialog = document.body.appendChild(document.createElement('dialog'));
    dialog.onclose = () => setTimeout(show, 100, 'After'); dialog.show(); dialog.close()`,
  'a change of address': `onhashchange = () => show('After'); location.hash = 'next'`,
  'an animation': `out.animate({ opacity: [1, 0.5] }, 300).onfinish = () => show('After')`,
};
for (const [work, code] of Object.entries(WORK)) {
  test(`an action waits for ${work} that it started`, async () => {
    const page = await visit(onClick(code));
    assert.match(await page.act('click', 'button'), /^(At .*\n)?- Before\n\+ After$/);
  });
}

test('a form that a javascript: link sends is followed', async () => {
  const page = await visit(
    `<form action="${serve('Arrived')}"></form><a href="javascript:document.forms[0].submit()">Go</a>`,
  );
  assert.match(await page.act('click', 'link'), /Arrived/);
});

test('a page whose queue of tasks is never empty still takes an action', async () => {
  const page = await visit(onClick(`show('After')`, `onmessage = () => postMessage(0); postMessage(0)`));
  assert.match(await page.act('click', 'button', { timeoutMs: 5000 }), /\+ After$/);
});

test("an action does not wait for the page's own polling, long requests or animation", async () => {
  const page = await visit(
    onClick(
      `show('After')`,
      `fetch('${never}'); setInterval(() => fetch('${slowly('', 200)}'), 30);
      (async () => { for (;;) await new Promise((resolve) => setTimeout(resolve, 20)); })();
      (function spin() { requestAnimationFrame(spin); })(); go.animate({ opacity: [1, 0.9] }, { duration: 300, iterations: Infinity })`,
    ),
  );
  assert.equal(await page.act('click', 'button'), '- Before\n+ After');
});

test('polling that goes by way of messages, as in React, is not waited for either', async () => {
  const polling = `const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => setTimeout(() => port2.postMessage(0), 40); port2.postMessage(0)`;
  const page = await visit(onClick(`show('After')`, polling));
  assert.equal(await page.act('click', 'button'), '- Before\n+ After');
});

test('work that outlasts the wait is told of', async () => {
  for (const code of [
    `fetch('${never}')`,
    'setTimeout(show, 4500)',
    'setInterval(() => {}, 100)',
    '(function spin() { requestAnimationFrame(spin); })()',
  ]) {
    const page = await visit(onClick(code));
    assert.match(await page.act('click', 'button'), /still busy/);
  }
});

test('what a frame tells its parent is seen', async () => {
  const page = await visit(`${framed(`<button onclick="setTimeout(log, 50, 'Paid')">Pay</button>`)}
    <script>onmessage = (event) => document.body.append(event.data)</script>`);
  assert.match(await page.act('click', 'button'), /\+ Paid/);
});

test('changes have working refs, and cost the same on a page a hundred times as large', async () => {
  const told = [];
  for (const size of [30, 3000]) {
    const filler = Array.from({ length: size }, (_, index) => `<p>Crate ${index} <a href="#">Track</a></p>`).join('');
    const page = await visit(onClick(`out.innerHTML = '<button onclick=log(1)>Undo</button>'`) + filler);
    const changes = await page.act('click', 'button');
    assert.equal(await page.act('click', { ref: refOf(changes, 'button "Undo"') }), 'Nothing changed.');
    assert.deepEqual(await page.logged(), [1]);
    told.push(changes.replace(/\[\w+\]/, '[ref]'));
  }
  assert.deepEqual(told, Array(2).fill('- Before\n+ button "Undo" [ref]'));
});

test('after a navigation the changes are the new page, with what it fetched as it loaded', async () => {
  const next = serve(
    `<h1>Next</h1><script>fetch('${slowly('Fetched')}').then(async (r) => document.body.append(await r.text()))</script>`,
  );
  const page = await visit(`<a href="${next}">On</a>`);
  assert.match(await page.act('click', 'link'), /# Next\nFetched$/);
});

test('watching a page leaves its timers and requests as they were', async () => {
  const page = await visit(
    onClick(`clearTimeout(setTimeout(log, 0, 'cancelled')); setTimeout((a, b) => log(a + b), 0, 1, 2);
      onunhandledrejection = () => log('unhandled'); setTimeout(() => fetch('x:'), 50); setTimeout(() => {}, 300);
      log(/native code/.test(setTimeout) && setTimeout.name)`),
  );
  await page.act('click', 'button');
  assert.deepEqual(await page.logged(), ['setTimeout', 3, 'unhandled']);
});
