// A person at the console, in a real Chromium: they find things by their words, and use a mouse, a finger and keys.
import { connectCdp, startChromium, until } from '../support/index.js';

export const DESKTOP = { width: 1440, height: 900, deviceScaleFactor: 1, mobile: false };
export const PHONE = { width: 390, height: 780, deviceScaleFactor: 2, mobile: true };

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Awaited<ReturnType<Awaited<ReturnType<typeof connectCdp>>['newPage']>>} Page */

/** @type {Record<string, number>} */
const KEY_CODES = { Backspace: 8, Tab: 9, Enter: 13, Escape: 27, ' ': 32, ArrowDown: 40 };

/** The middle of the control with these words, if nothing covers it. */
const LOCATE = `(words) => {
  const scope = document.querySelector('dialog[open]') ?? document;
  const names = (element) => [element.ariaLabel, element.innerText, element.firstElementChild?.innerText];
  const controls = [...scope.querySelectorAll('button:enabled, a, a b, label')];
  const element = controls.find((each) => names(each).some((name) => name?.trim() === words));
  element.scrollIntoView({ block: 'nearest' });
  const box = element.getBoundingClientRect();
  const point = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  return element.contains(document.elementFromPoint(point.x, point.y)) && point;
}`;

/** Where a point of the page is shown, if nothing covers it. */
const PROJECT = `(x, y) => {
  const canvas = document.querySelector('.screen:not([hidden])');
  const box = canvas.getBoundingClientRect();
  const point = { x: box.x + (x * box.width) / canvas.width, y: box.y + (y * box.width) / canvas.width };
  return document.elementFromPoint(point.x, point.y) === canvas && point;
}`;

/** The nearest of the eight plainest colours, such as `0f0`. */
const COLOUR_AT = `(x, y) => {
  const context = new OffscreenCanvas(1, 1).getContext('2d');
  context.drawImage(document.querySelector('.screen:not([hidden])'), -x, -y);
  return [...context.getImageData(0, 0, 1, 1).data].slice(0, 3).map((level) => (level > 127 ? 'f' : '0')).join('');
}`;

class Person {
  /**
   * @param {Page} page
   * @param {boolean} usesTouch
   */
  constructor(page, usesTouch) {
    this.send = page.send;
    this.evaluate = page.evaluate;
    this.close = page.close;
    this.usesTouch = usesTouch;
  }

  /**
   * Runs a function in the console.
   * @param {Function | string} work
   * @param {unknown[]} args
   */
  run(work, ...args) {
    return this.evaluate(`(${work})(...${JSON.stringify(args)})`);
  }

  text(selector = 'body') {
    return this.run(`(selector) => document.querySelector(selector)?.innerText ?? ''`, selector);
  }

  /**
   * Like `until`, and says what the console showed instead.
   * @param {string} wish
   * @param {() => Promise<any>} check
   */
  #patiently(wish, check) {
    return until(check).catch(async () => {
      throw new Error(`Could not ${wish}. The console shows:\n${await this.text()}`);
    });
  }

  /** @type {(words: string, selector?: string) => Promise<void>} */
  sees = (words, selector) => this.#patiently(`see ${words}`, async () => (await this.text(selector)).includes(words));

  /** @type {(colour: string, x?: number, y?: number) => Promise<void>} */
  seesColour = (colour, x = 600, y = 600) =>
    this.#patiently(`see #${colour}`, async () => (await this.run(COLOUR_AT, x, y)) === colour);

  /** @type {(x: number, y: number) => Promise<Point>} */
  onPage = (x, y) => this.#patiently('reach the page', () => this.run(PROJECT, x, y));

  /** @type {(type: string, point: Point, more?: object) => Promise<void>} */
  mouse = (type, point, more) => this.send('Input.dispatchMouseEvent', { type, ...point, ...more });

  /** @type {(type: string, ...touchPoints: Point[]) => Promise<void>} */
  touch = (type, ...touchPoints) => this.send('Input.dispatchTouchEvent', { type, touchPoints });

  /** @param {Point} point */
  async clickAt(point, clickCount = 1) {
    if (this.usesTouch) return void (await Promise.all([this.touch('touchStart', point), this.touch('touchEnd')]));
    await this.mouse('mousePressed', point, { button: 'left', clickCount });
    await this.mouse('mouseReleased', point, { button: 'left', clickCount });
  }

  /** @type {(x: number, y: number, clickCount?: number) => Promise<void>} */
  clickPage = async (x, y, clickCount) => this.clickAt(await this.onPage(x, y), clickCount);

  /** @param {string} words */
  async press(words) {
    await this.clickAt(await this.#patiently(`press ${words}`, () => this.run(LOCATE, words)));
  }

  /** @param {string} key */
  async key(key, modifiers = 0) {
    const letter = /^[a-z\d]$/i.test(key) ? key.toUpperCase().charCodeAt(0) : 0;
    const text = modifiers ? '' : key === 'Enter' ? '\r' : key.length === 1 ? key : '';
    const event = { key, windowsVirtualKeyCode: KEY_CODES[key] ?? letter, modifiers };
    await this.send('Input.dispatchKeyEvent', { type: 'keyDown', text, ...event });
    await this.send('Input.dispatchKeyEvent', { type: 'keyUp', ...event });
  }

  /** @param {string} characters */
  async type(characters) {
    for (const character of characters) await this.key(character);
  }

  /**
   * Through the clipboard of the person's own browser.
   * @param {string} text
   */
  async paste(text) {
    const expression = `navigator.clipboard.writeText(${JSON.stringify(text)})`;
    await this.send('Runtime.evaluate', { expression, userGesture: true, awaitPromise: true });
    await this.key('v', 2);
  }

  /**
   * @param {string} label
   * @param {string} text
   */
  async fill(label, text) {
    await this.press(label);
    await this.evaluate('document.activeElement.select()');
    await this.send('Input.insertText', { text });
  }

  async takeOver() {
    await this.press('Take over');
    await this.sees('You have control', '.title');
  }

  /** @param {string} [note] */
  async done(note) {
    await this.press('Done');
    if (note) await this.fill('Note (optional)', note);
    await this.press('Hand back');
    await this.sees('Agent at work', '.title');
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}

/** @param {{url: string}} stack */
export async function startPeople(stack) {
  const chromium = await startChromium();
  const cdp = await connectCdp(chromium.endpoint);
  /** Uncaught errors, and whatever the content security policy has refused. @type {string[]} */
  const faults = [];
  cdp.events.on('Runtime.exceptionThrown', ({ exceptionDetails }) =>
    faults.push(exceptionDetails.exception?.description),
  );
  cdp.events.on('Log.entryAdded', ({ entry }) => entry.source === 'security' && faults.push(entry.text));

  /**
   * Opens the console in a browser context of its own.
   * @param {string} hash
   */
  async function arrive(hash, screen = DESKTOP) {
    const page = await cdp.newPage();
    await Promise.all([
      page.send('Runtime.enable'),
      page.send('Log.enable'),
      page.send('Emulation.setDeviceMetricsOverride', screen),
      page.send('Emulation.setFocusEmulationEnabled', { enabled: true }),
      page.send('Emulation.setTouchEmulationEnabled', { enabled: screen.mobile }),
    ]);
    await page.goto(`${stack.url}/console#${hash}`);
    return new Person(page, screen.mobile);
  }

  /**
   * Signs in, and chooses the lease of the agent named `agent`.
   * @param {string} token
   */
  async function watch(token, screen = DESKTOP) {
    const person = await arrive(`token=${token}`, screen);
    await person.press('agent');
    return person;
  }

  async function stop() {
    cdp.close();
    await chromium.stop();
  }

  return { arrive, watch, faults, stop, [Symbol.asyncDispose]: stop };
}
