import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BRIEFLY, button, refOf, startPages } from './pages.js';

const { visit, framed } = await startPages();
const COVER = `<div onclick="log('cover')" style="position: fixed; inset: 0; background: #ccc">We use cookies</div>`;

const REACHABLE = {
  'far down a page that scrolls smoothly': `<style>html { scroll-behavior: smooth }</style><p style="height: 5000px"></p>${button('Go')}`,
  'inside a pane that scrolls': `<div style="height: 80px; overflow: auto"><p style="height: 900px"></p>${button('Go')}</div>`,
  'under a sticky bar until scrolled': `<div style="position: fixed; inset: 30% 0 0; background: #ccc"></div><p style="height: 2000px"></p>${button('Go')}<p style="height: 2000px"></p>`,
  'half covered': `${button('Go', 'style="width: 200px"')}<div style="position: fixed; left: 0; top: 0; width: 150px; height: 90px"></div>`,
  'that slides in': `<style>@keyframes in { from { translate: 600px } }</style>
    <button style="animation: in .6s" onclick="log(this.getAnimations().length ? 'early' : 'Go')">Go</button>`,
  'that a script moves for a while': `<button id="b" style="position: relative; left: 0" onclick="log(at < 400 ? 'early' : 'Go')">Go</button>
    <script>let at = 0; (function move() { b.style.left = (at += 10) + 'px'; if (at < 400) requestAnimationFrame(move); })()</script>`,
  'that pulses for ever': `<style>@keyframes pulse { to { scale: 1.05 } }</style>${button('Go', 'style="animation: pulse 1s infinite"')}`,
  'that is enabled a little later': `${button('Go', 'id="b" disabled')}<script>setTimeout(() => (b.disabled = false), 700)</script>`,
  'that is pushed down by the press': `<p id="error"></p>${button('Go')}<input autofocus onblur="error.style.height = '90px'">`,
  'drawn by the page, that is pushed down by the press': `<p id="error"></p><div role="button" onclick="log('Go')">Go</div><input autofocus onblur="error.style.height = '90px'">`,
  'that another takes the place of when the pointer comes': `<div id="gap"></div>${button('Go', `onmouseover="gap.innerHTML ||= \`<div onclick=log('wrong') style=height:90px></div>\`"`)}`,
  'with another control in its middle': `<div role="button" aria-label="Go" onclick="log(event.target === this ? 'Go' : 'wrong')"
    style="width: 200px; padding: 30px; text-align: center"><button>Delete</button></div>`,
  'far down a scaled frame that is far down the page': `<p style="height: 3000px"></p>${framed(`<p style="height: 2000px"></p>${button('Go')}`, 'style="scale: .7; padding: 20px"')}`,
};
for (const [where, html] of Object.entries(REACHABLE)) {
  test(`a click lands on a button ${where}`, async () => {
    const page = await visit(html);
    await page.act('click', 'button "Go"', { timeoutMs: 20_000 });
    assert.deepEqual(await page.logged(), ['Go']);
  });
}

const OBSTRUCTED = {
  'under an overlay': ['covered', button('Go') + COVER, /We use cookies/],
  'in a frame under an overlay': ['covered', framed(button('Go')) + COVER, /We use cookies/],
  'behind a modal dialog': [
    'covered',
    `${button('Go')}<dialog id="d">Sure?</dialog><script>d.showModal()</script>`,
    /Sure\?/,
  ],
  'that an overlay covers when the pointer comes': [
    'covered',
    `${button('Go', 'onmouseover="c.hidden = false"')}<div id="c" hidden>${COVER}</div>`,
    /cookies/,
  ],
  'that is disabled': ['disabled', `<fieldset disabled>${button('Go')}</fieldset>`, /disabled/],
  'that takes no pointer': ['disabled', button('Go', 'style="pointer-events: none"'), /disabled/],
  'that says that it is disabled': ['disabled', button('Go', 'aria-disabled="true"'), /disabled/],
};
for (const [where, [reason, html, message]] of Object.entries(OBSTRUCTED)) {
  test(`a click on a button ${where} fails, and nothing is clicked`, async () => {
    const page = await visit(html);
    const failure = await page.fails('click', 'button "Go"');
    assert.equal(failure.reason, reason);
    assert.match(failure.message, message);
    assert.deepEqual(await page.logged(), []);
  });
}

test('a link that wraps, one with no box of its own and an area of an image are hit', async () => {
  const page = await visit(`<body onclick="log(event.target.closest('a, area')?.hash)">
    <p style="width: 40ch; font: 16px/3 monospace">Before you sail, please do read the <a href="#1">tide tables</a> here.</p>
    <a href="#2" style="display: contents">Bare</a> <a href="#3"><b style="float: right">Floated</b></a>
    <svg width="0" height="0"></svg><img usemap="#m" width="90" height="90" src="data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>">
    <map name="m"><area href="#4" alt="Corner" shape="circle" coords="70,70,9"></map>`);
  for (const name of ['tide tables', 'Bare', 'Floated', 'Corner']) await page.act('click', `link "${name}"`);
  assert.deepEqual(await page.logged(), ['#1', '#2', '#3', '#4']);
});

test('a selector must match exactly one element, which must be visible', async () => {
  const page = await visit(
    `${button('One')}${button('Two', 'id="two" hidden')}${framed('<a href="#" onclick="log(\'Framed\')">In</a>')}`,
  );
  const ambiguous = await page.fails('click', { selector: 'button' });
  assert.equal(ambiguous.reason, 'ambiguous');
  assert.equal(refOf(ambiguous.message, 'button "One"'), refOf(page.tree, 'button "One"'));
  assert.equal((await page.fails('click', { selector: '#three' })).reason, 'not_found');
  assert.equal((await page.fails('click', { selector: '#two' }, BRIEFLY)).reason, 'not_visible');
  assert.equal((await page.fails('click', { selector: 'text=One' }))._tag, 'InvalidInput');
  await page.act('click', { selector: 'a' });
  assert.deepEqual(await page.logged(), ['Framed']);
});

test('buttons, counts and modifiers reach the page as real events', async () => {
  const page =
    await visit(`<button id="b" style="position: fixed; left: 0; top: 0; width: 50px; height: 50px">Go</button><script>
    b.ondblclick = b.oncontextmenu = b.onclick = (event) => log([event.type, event.isTrusted, event.shiftKey].join()) ?? false</script>`);
  await page.act('click', 'button', { count: 2 });
  await page.act('click', 'button', { button: 'right', modifiers: ['Shift'] });
  assert.deepEqual(await page.lease.call({ kind: 'click', x: 9, y: 9 }), { leaseId: page.lease.leaseId });
  const click = 'click,true,false';
  assert.deepEqual(await page.logged(), [click, click, 'dblclick,true,false', 'contextmenu,true,true', click]);
  assert.match((await page.fails('click', { x: 9, y: 90_000 })).message, /outside the viewport/);
});

test('the popups of a select, a date and a file input leave the page usable', async () => {
  const page =
    await visit(`<select aria-label="Deck"><option>A<option>B<option>C</select><input type="file" aria-label="Photo">
    <input type="color" aria-label="Hull"><br>${button('Go')}`);
  for (const opener of ['combobox', 'button "Photo"', 'textbox "Hull"']) {
    await page.act('click', opener);
    await page.act('click', 'button "Go"');
  }
  assert.deepEqual(await page.logged(), ['Go', 'Go', 'Go']);
});

test('hovering opens a menu, whose items can then be clicked', async () => {
  const page = await visit(
    `<style>nav:not(:hover) div { display: none }</style><nav><a href="#">Boats</a><div>${button('Ferries')}</div></nav>`,
  );
  await page.act('click', { ref: refOf(await page.act('hover', 'link "Boats"'), '+ button "Ferries"') });
  assert.deepEqual(await page.logged(), ['Ferries']);
});

test('a drag works with HTML drag and drop, and says when the drop is refused', async () => {
  const page = await visit(`<div draggable="true" ondragstart="event.dataTransfer.setData('text', 'crate')">Crate</div>
    <p id="sea">Sea</p><p style="height: 2000px"></p>
    <div ondragover="return false" ondrop="log(event.dataTransfer.getData('text'))">Hold</div>`);
  assert.equal(
    (await page.fails('drag', 'clickable "Crate" draggable', { to: { selector: '#sea' } })).reason,
    'value_rejected',
  );
  await page.act('drag', 'clickable "Crate"', { to: { ref: refOf(page.tree, 'clickable "Hold" droppable') } });
  assert.deepEqual(await page.logged(), ['crate']);
});

test('a drag works on a page that follows the pointer', async () => {
  const page =
    await visit(`<div id="knob" style="position: fixed; left: 0; top: 0; width: 40px; user-select: none">Knob</div><script>
    knob.onpointerdown = (down) => knob.setPointerCapture(down.pointerId);
    knob.onpointermove = (move) => move.buttons && (knob.style.left = move.x + 'px');
    knob.onpointerup = () => log(knob.style.left);</script>`);
  await page.act('drag', 'clickable "Knob"', { to: { x: 300, y: 10 } });
  assert.deepEqual(await page.logged(), ['300px']);
});

test('scrolling tells where it ended, and what it brought', async () => {
  const page =
    await visit(`<div aria-label="Pane" style="height: 100px; overflow: auto"><div style="height: 500px">In</div></div>
    <p style="height: 3000px"></p><p id="end">End</p>
    <script>new IntersectionObserver(([entry]) => entry.isIntersecting && end.after('More boats')).observe(end)</script>`);
  assert.equal(await page.act('scroll', 'scrollable "Pane"', { deltaY: 150 }), 'Scrolled to y 150 of 400.');
  assert.equal(await page.act('scroll', {}, { deltaY: -100 }), 'Nothing scrolled.');
  assert.match(await page.act('scroll', {}, { deltaY: 200 }), /^Scrolled to y 200 of/);
  assert.match(await page.act('scroll', { selector: '#end' }), /\+ More boats/);
});

test('a basic click lands after an action that failed with its guard armed', async () => {
  const page = await visit(`${button('Stay', 'style="position: fixed; inset: 200px auto auto 0; width: 100px"')}
    <button id="b" style="position: relative; left: 0">Restless</button>
    <script>let at = 0; (function move() { b.style.left = (at += 5) % 900 + 'px'; requestAnimationFrame(move); })()</script>`);
  assert.equal((await page.fails('click', 'button "Restless"', BRIEFLY)).reason, 'unstable');
  await page.lease.call({ kind: 'click', x: 50, y: 210 });
  assert.deepEqual(await page.logged(), ['Stay']);
});
