// The least that does each piece of work over CDP, with none of our checks.
import { on } from 'node:events';

export const VIEWPORT = { width: 1280, height: 720 };
/** As the box opens them, with no toolbar to draw. */
export const WINDOW = { newWindow: true, windowState: 'fullscreen' };
/** As much as the service moves in one message. */
const PIECE_BYTES = 512 << 10;
/** As many as the service makes. */
const DRAG_MOVES = 8;

/** @typedef {Awaited<ReturnType<typeof import('../twin.js').startTwin>>} Twin */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {Awaited<ReturnType<typeof openTab>>} Tab */

/**
 * A page in a new context.
 * @param {Twin} twin
 * @param {string} url
 * @param {object[]} [cookies]
 */
export async function openTab(twin, url, cookies) {
  const page = await twin.newPage(WINDOW);
  await Promise.all([
    page.send('Emulation.setDeviceMetricsOverride', { ...VIEWPORT, deviceScaleFactor: 1, mobile: false }),
    cookies && page.send('Network.setCookies', { cookies }),
  ]);
  await page.goto(url);

  /** @type {(method: string, ...events: object[]) => Promise<unknown>} */
  const together = (method, ...events) => Promise.all(events.map((event) => page.send(method, event)));
  /** @type {(...events: [type: string, point: Point, more?: object][]) => Promise<unknown>} */
  const mouse = (...events) =>
    together('Input.dispatchMouseEvent', ...events.map(([type, point, more]) => ({ type, ...point, ...more })));
  const left = { button: 'left', clickCount: 1 };

  /** The first event of a kind that follows. @type {(method: string, cause: () => unknown) => Promise<any>} */
  async function next(method, cause) {
    const events = on(twin.events, method);
    void cause();
    for await (const [params] of events) return params;
  }

  return {
    ...page,
    browser: twin,
    mouse,
    next,
    /** @param {Point} point */
    click: (point) => mouse(['mouseMoved', point], ['mousePressed', point, left], ['mouseReleased', point, left]),
    /** @type {(from: Point, to: Point) => Promise<void>} */
    async drag(from, to) {
      await mouse(['mouseMoved', from], ['mousePressed', from, left]);
      for (let move = 1; move <= DRAG_MOVES; move++) {
        await mouse(['mouseMoved', { ...to, x: from.x + ((to.x - from.x) * move) / DRAG_MOVES }, left]);
      }
      await mouse(['mouseReleased', to, left]);
    },
    /** @type {(selector: string) => Promise<Point>} */
    middleOf: (selector) =>
      page.evaluate(`{
        const { x, y, width, height } = document.querySelector('${selector}').getBoundingClientRect();
        ({ x: x + width / 2, y: y + height / 2 })
      }`),
    /** @param {object} key */
    stroke: (key) => together('Input.dispatchKeyEvent', { type: 'keyDown', ...key }, { ...key, type: 'keyUp' }),
    /** @type {(selector: string, text: string) => Promise<void>} */
    async fill(selector, text) {
      await page.evaluate(`{ const field = document.querySelector('${selector}'); field.focus(); field.select() }`);
      await page.send('Input.insertText', { text });
    },
    /** @param {object} [params] */
    picture: async (params) =>
      Buffer.from((await page.send('Page.captureScreenshot', { optimizeForSpeed: true, ...params })).data, 'base64'),
    /** @type {(selector: string, bytes: Buffer) => Promise<void>} */
    async upload(selector, bytes) {
      await page.evaluate('pieces = []');
      for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
        const base64 = bytes.toString('base64', start, start + PIECE_BYTES);
        await page.evaluate(`pieces.push(Uint8Array.fromBase64('${base64}'))`);
      }
      await page.evaluate(`{
        const transfer = new DataTransfer();
        transfer.items.add(new File(pieces, 'file.bin'));
        document.querySelector('${selector}').files = transfer.files;
        0
      }`);
    },
    /** @param {string} address */
    async download(address) {
      await page.send('Fetch.enable', { patterns: [{ urlPattern: address, requestStage: 'Response' }] });
      const { requestId } = await next('Fetch.requestPaused', () => page.send('Page.navigate', { url: address }));
      const { stream } = await page.send('Fetch.takeResponseBodyAsStream', { requestId });
      const pieces = [];
      for (let eof = false, data; !eof; pieces.push(Buffer.from(data, 'base64'))) {
        ({ data, eof } = await page.send('IO.read', { handle: stream, size: PIECE_BYTES }));
      }
      await page.send('Fetch.failRequest', { requestId, errorReason: 'Aborted' });
      return Buffer.concat(pieces);
    },
  };
}
