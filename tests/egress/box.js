// The box on its own, with no Worker: its API, and a CDP client for a lease.
import assert from 'node:assert/strict';
import { chromiumLauncher, connectCdp, descendants, startBox, until } from '../support/index.js';

export const KEY = 'a-key-for-tests-only';
export const AUTHORIZATION = { authorization: `Bearer ${KEY}` };

export async function runBox(settings = {}) {
  const logs = [];
  const box = await startBox({ CHROME_PATH: chromiumLauncher(), OYSTER_BOX_KEY: KEY, ...settings }, (line) =>
    logs.push(line),
  );

  async function request(method, path, body, headers = AUTHORIZATION) {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await fetch(box.url + path, { method, headers, body: text });
    return { status: response.status, json: await response.json() };
  }

  async function open(rules = {}, keepAlive = 600_000) {
    const { status, json } = await request('POST', `/devtools/browser?keep_alive=${keepAlive}`, { rules });
    assert.equal(status, 200, JSON.stringify(json));
    const path = `/devtools/browser/${json.sessionId}`;
    const endpoint = box.url.replace('http', 'ws') + path;
    const close = () => request('DELETE', path);
    return {
      path,
      endpoint,
      connect: async () => browserOn(await connectCdp(endpoint, AUTHORIZATION)),
      setRules: async (next) => assert.equal((await request('PUT', `${path}/rules`, next)).status, 200),
      exists: async () => (await request('GET', `/devtools/session/${json.sessionId}`)).status === 200,
      close,
      [Symbol.asyncDispose]: close,
    };
  }

  /** A lease with one socket, attached to its first page. */
  async function openPage(rules) {
    const lease = await open(rules);
    const browser = await lease.connect();
    return { ...lease, browser, page: await browser.firstPage() };
  }

  const family = () => descendants(box.pid);
  const chromium = () =>
    family().find(({ command }) => command.includes('--remote-debugging-pipe') && !command.includes('--type='));
  return Object.assign(box, { logs, request, open, openPage, family, chromium, [Symbol.asyncDispose]: box.stop });
}

export function browserOn(cdp) {
  /** Collects every later event of one kind. */
  function record(method) {
    const heard = [];
    cdp.events.on(method, (params) => heard.push(params));
    return heard;
  }

  function pageOn(sessionId, targetId) {
    const send = (method, params) => cdp.send(method, params, sessionId);
    async function evaluate(expression) {
      const params = { expression, returnByValue: true, awaitPromise: true, userGesture: true };
      const { result, exceptionDetails } = await send('Runtime.evaluate', params);
      if (exceptionDetails) throw new Error(result.description);
      return result.value;
    }
    async function goto(url) {
      const { errorText } = await send('Page.navigate', { url });
      if (errorText) throw new Error(errorText);
      await until(() => evaluate(`location.href !== 'about:blank' && document.readyState === 'complete'`));
    }
    return { sessionId, targetId, send, evaluate, goto };
  }

  async function firstPage() {
    const { targetId } = (await cdp.send('Target.getTargets')).targetInfos.find(({ type }) => type === 'page');
    const { sessionId } = await cdp.send('Target.attachToTarget', { targetId, flatten: true });
    return pageOn(sessionId, targetId);
  }

  return { ...cdp, record, pageOn, firstPage, denials: record('Oyster.denied') };
}
