// A member works on a page through the console, in a real browser.
import assert from 'node:assert/strict';
import { after, afterEach, test } from 'node:test';
import { startSite, startStack, until } from '../support/index.js';
import { at, reportingPage } from './pages.js';
import { PHONE, startPeople } from './person.js';

const CONTROL = 2;
const stack = await startStack();
const people = await startPeople(stack);
after(() => Promise.all([people.stop(), stack.stop()]));
afterEach(() => assert.deepEqual(people.faults.splice(0), []));

async function takeOver(body, screen) {
  const page = reportingPage(stack.site, body);
  const agent = stack.agent();
  const lease = await agent.open(page.url);
  const person = await people.watch(stack.member(agent.teamId).token, screen);
  await person.takeOver();
  return {
    page,
    lease,
    person,
    [Symbol.asyncDispose]: () =>
      Promise.all([person.close(), stack.admin.request('DELETE', `/v1/teams/${agent.teamId}/leases/${lease.leaseId}`)]),
  };
}

test('keys, shortcuts, paste, copy and an input method reach the field that was clicked', async () => {
  await using scene = await takeOver(`<textarea ${at(0)} oninput="tell(value)"></textarea>
    <input ${at(60)} oninput="tell('second ' + value)">
    <script>addEventListener('compositionupdate', (event) => tell('composing ' + event.data))</script>`);
  const { page, person } = scene;
  await person.clickPage(100, 20);
  await person.type('Hi, é!x');
  await person.key('Backspace');
  await person.key('Enter');
  await page.tells('Hi, é!\n');
  await person.key('a', CONTROL);
  await person.paste('pasted\n<b>🦪');
  await page.tells('pasted\n<b>🦪');

  await person.key('Tab');
  await person.send('Input.imeSetComposition', { text: 'かき', selectionStart: 2, selectionEnd: 2 });
  await page.tells('composing かき');
  await person.send('Input.insertText', { text: '牡蠣' });
  await page.tells('second 牡蠣');

  await person.run(() => void (navigator.clipboard.writeText = async (text) => (globalThis.copied = text)));
  await person.key('a', CONTROL);
  await person.key('x', CONTROL);
  await page.tells('second ');
  assert.equal(await until(() => person.evaluate('globalThis.copied')), '牡蠣');
});

test('the mouse hovers, double-clicks, drags and scrolls, and the picture follows', async () => {
  await using scene = await takeOver(`<div style="height: 3000px"></div>
    <div ${at(0)} onmouseenter="paint('f00')" ondblclick="paint('0f0')"></div>
    <input type="range" value="0" ${at(60)} onchange="tell('slid to ' + value)">
    <script>onscrollend = () => tell('scrolled to ' + scrollY)</script>`);
  const { page, person } = scene;
  await person.mouse('mouseMoved', await person.onPage(100, 20));
  await person.seesColour('f00');
  await person.clickPage(100, 20);
  await person.clickPage(100, 20, 2);
  await person.seesColour('0f0');

  const held = { button: 'left', buttons: 1, clickCount: 1 };
  await person.mouse('mousePressed', await person.onPage(10, 82), held);
  await person.mouse('mouseMoved', await person.onPage(400, 82), held);
  await person.mouse('mouseReleased', await person.onPage(400, 82), { ...held, buttons: 0 });
  await page.tells('slid to 100');
  await person.mouse('mouseWheel', await person.onPage(600, 300), { deltaX: 0, deltaY: 240 });
  await page.tells('scrolled to 240');
});

test('select lists and date pickers are shown by the console, in a frame of another site too', async () => {
  const framed = reportingPage(
    stack.site,
    `<select ${at(0)} onchange="tell(value)"><option>Small<option>Large</select>`,
  );
  await using scene = await takeOver(`<select ${at(0)} onchange="tell(value)">
      <option>Chile<option disabled>Fiji<optgroup label="Asia"><option value="jp">&lt;b&gt;Japan</optgroup>
    </select>
    <input type="date" ${at(60)} onclick="showPicker()" onchange="tell(value)">
    <iframe ${at(120)} src="${stack.site.crossSite(framed.url)}"></iframe>
    <input ${at(200)} oninput="tell(value)">
    <script>addEventListener('keydown', ({ key }) => key === 'Escape' && tell('escape'))</script>`);
  const { page, person } = scene;
  await person.clickPage(100, 20);
  await person.press('<b>Japan');
  await page.tells('jp');
  await person.key(' ');
  await person.press('Chile');
  await page.tells('Chile');

  await person.clickPage(100, 80);
  await person.sees('Set', '.prompt');
  await person.run(() => void (document.activeElement.value = '2031-04-05'));
  await person.press('Set');
  await page.tells('2031-04-05');

  await person.clickPage(100, 140);
  await person.press('Large');
  await framed.tells('Large');
  await person.clickPage(100, 220);
  await person.type('on');
  await page.tells('on');
  assert.ok(!page.told().includes('escape'));
});

test('dialogs are the member’s to answer', async () => {
  await using scene = await takeOver(`<button ${at(0)} onclick="tell(confirm('<i>Sure?'))"></button>
    <button ${at(60)} onclick="tell(prompt('Name?', 'Ada'))"></button>
    <button ${at(120)} onmousedown="alert('Held'); window.onmouseup = () => tell('released')"></button>`);
  const { page, person } = scene;
  await person.clickPage(100, 20);
  await person.sees('<i>Sure?', '.prompt');
  await person.sees(`${stack.site.origin} says`, '.prompt');
  await person.press('OK');
  await page.tells('true');
  await person.clickPage(100, 140);
  await person.press('OK');
  await page.tells('released');
  await person.clickPage(100, 80);
  await person.sees('Name?', '.prompt');
  await person.send('Input.insertText', { text: ' L' });
  await person.key('Enter');
  await page.tells('Ada L');
});

test('popups and tabs are shown under their true origin, and the address bar obeys the egress policy', async (t) => {
  const canary = await startSite();
  t.after(() => canary.stop());
  const popup = reportingPage(stack.site, `<title>https://bank.example</title><script>paint('00f')</script>`);
  const popupUrl = stack.site.crossSite(popup.url);
  await using scene = await takeOver(`<title>Opener</title><script>paint('0f0')</script>
    <button ${at(0)} onclick="window.open('${popupUrl}', '', 'width=400,height=400')"></button>`);
  const { person } = scene;
  await person.sees(stack.site.origin, '.origin');
  await person.clickPage(100, 20);
  await person.seesColour('00f', 100, 100);
  assert.equal(await person.text('.origin'), new URL(popupUrl).origin);
  await person.press('Opener');
  await person.seesColour('0f0');
  await person.press('Close https://bank.example');
  await until(async () => !(await person.text('.tabs')).includes('bank'));
  await person.press('New tab');
  await person.sees('Blank page', '.origin');

  for (const url of [canary.origin, popupUrl]) {
    await person.run(() => document.querySelector('.address').click());
    await person.fill('Address', url);
    await person.press('Go');
  }
  await person.seesColour('00f');
  await person.sees('public', '#toasts');
  assert.deepEqual(canary.requests, []);
  await person.done();
  const { tabs } = await scene.lease.call({ kind: 'tabs', action: 'list' });
  assert.deepEqual(
    tabs.map(({ url, selected }) => [url, selected]),
    [
      [scene.page.url, false],
      [popupUrl, true],
    ],
  );
});

test('on a phone the page fits the screen, and takes taps, swipes and the on-screen keyboard', async () => {
  await using scene = await takeOver(
    `<div style="height: 3000px"></div><input type="email" ${at(0)} oninput="tell(value)"><input type="password" ${at(60)}>
    <script>
      onresize = () => (paint(innerWidth < 400 ? '0f0' : 'fff'), tell('width ' + innerWidth));
      onscroll = () => scrollY > 50 && tell('scrolled');
    </script>`,
    PHONE,
  );
  const { page, person } = scene;
  const keyboard = (wanted) =>
    until(() =>
      person.run((kind) => [document.activeElement.type, document.activeElement.inputMode].includes(kind), wanted),
    );
  await person.seesColour('0f0', 300, 300);
  await person.clickPage(100, 20);
  await keyboard('email');
  // Such a keyboard names no keys: it edits the field.
  await person.send('Input.insertText', { text: 'a@bc' });
  await person.run(() => document.execCommand('delete'));
  await person.send('Input.insertText', { text: '.z' });
  await page.tells('a@b.z');
  await person.clickPage(100, 80);
  await keyboard('password');

  const [from, to] = [await person.onPage(300, 400), await person.onPage(300, 200)];
  await Promise.all([person.touch('touchStart', from), person.touch('touchMove', to), person.touch('touchEnd')]);
  await page.tells('scrolled');
  assert.ok(await person.run(() => document.documentElement.scrollWidth <= innerWidth));
  await person.done();
  await page.tells('width 1280');
});

test('a member can reopen the page in a clean browser, and goes on watching', async () => {
  await using scene = await takeOver(`<script>paint(document.cookie ? 'f00' : '0f0')</script>
    <button ${at(0)} onclick="document.cookie = 'marked=1'; location.reload()"></button>`);
  const { person } = scene;
  await person.clickPage(100, 20);
  await person.seesColour('f00');
  await person.press('Reopen in a clean browser');
  await person.press('Reopen');
  await person.seesColour('0f0');
  await person.clickPage(100, 20);
  await person.seesColour('f00');
});
