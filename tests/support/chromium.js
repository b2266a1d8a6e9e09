// A Chromium that can reach only loopback, and a bare CDP client.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import WebSocket from 'ws';
import { requireChromium, writeLauncher } from '../../scripts/serve/chromium.js';
import { kill, tempDir } from './processes.js';

const FLAGS = [
  '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.*, EXCLUDE localhost',
  // Lets a page crash its renderer without draining the machine.
  '--js-flags=--max-old-space-size=512',
];

/** A script that starts it, for CHROME_PATH. Names under `.test` are 127.0.0.1, and no other name resolves. */
export const chromiumLauncher = () => writeLauncher(join(tempDir(), 'chromium'), requireChromium(process.env), FLAGS);

/** @type {Set<number>} */
const running = new Set();
process.on('exit', () => running.forEach((pid) => kill(-pid)));

/** @param {string[]} [flags] */
export async function startChromium(flags = []) {
  const home = tempDir();
  const args = ['--headless', '--window-size=1280,860', `--user-data-dir=${home}/profile`, '--remote-debugging-port=0'];
  const child = spawn(chromiumLauncher(), [...args, ...flags, 'about:blank'], {
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home },
    stdio: ['ignore', 'ignore', 'pipe'],
    detached: true,
  });
  const pid = /** @type {number} */ (child.pid);
  running.add(pid);
  const exited = once(child, 'exit').then(() => {
    kill(-pid);
    running.delete(pid);
  });
  /** @type {string} */
  const endpoint = await new Promise((resolve, reject) => {
    let last = '';
    createInterface({ input: child.stderr }).on('line', (line) => {
      last = line;
      if (line.startsWith('DevTools listening on ')) resolve(line.slice(line.indexOf('ws://')));
    });
    exited.then(() => reject(new Error(`Chromium exited: ${last}`)), reject);
  });
  return {
    pid,
    endpoint,
    origin: `http://${new URL(endpoint).host}`,
    exited,
    stop() {
      child.kill('SIGKILL');
      return exited;
    },
  };
}

/**
 * `events` emits each CDP event under its method's name, as `(params, sessionId)`.
 * @param {string} endpoint
 * @param {Record<string, string>} [headers]
 */
export async function connectCdp(endpoint, headers) {
  const socket = new WebSocket(endpoint, { headers, perMessageDeflate: false });
  const events = new EventEmitter();
  /** @type {Map<number, (reply: any) => void>} */
  const waiting = new Map();
  let lastId = 0;
  socket.on('message', (data) => {
    const message = JSON.parse(String(data));
    if (message.method) events.emit(message.method, message.params, message.sessionId);
    waiting.get(message.id)?.(message);
  });
  socket.on('close', () => waiting.forEach((reply) => reply({ error: { message: 'the socket closed' } })));
  await once(socket, 'open');
  socket.on('error', () => {});

  /**
   * @param {string} method
   * @param {object} [params]
   * @param {string} [sessionId]
   * @returns {Promise<any>}
   */
  async function send(method, params, sessionId) {
    const id = ++lastId;
    const { result, error } = await new Promise((resolve, reject) => {
      waiting.set(id, resolve);
      socket.send(JSON.stringify({ id, method, params, sessionId }), (failure) => failure && reject(failure));
    }).finally(() => waiting.delete(id));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  /** A page in a context of its own. @param {object} [window] More for `Target.createTarget`. */
  async function newPage(window) {
    const { browserContextId } = await send('Target.createBrowserContext');
    const { targetId } = await send('Target.createTarget', { url: 'about:blank', browserContextId, ...window });
    const { sessionId } = await send('Target.attachToTarget', { targetId, flatten: true });
    await send('Page.enable', {}, sessionId);
    return {
      /** @type {(method: string, params?: object) => Promise<any>} */
      send: (method, params) => send(method, params, sessionId),
      /** @param {string} url */
      async goto(url) {
        const { promise: loaded, resolve } = Promise.withResolvers();
        /** @type {(params: unknown, from: string) => void} */
        const onLoad = (_, from) => from === sessionId && resolve(undefined);
        events.on('Page.loadEventFired', onLoad);
        try {
          const { errorText } = await send('Page.navigate', { url }, sessionId);
          if (errorText) throw new Error(errorText);
          await loaded;
        } finally {
          events.off('Page.loadEventFired', onLoad);
        }
      },
      /** @param {string} expression */
      async evaluate(expression) {
        const params = { expression, returnByValue: true, awaitPromise: true };
        const { result, exceptionDetails } = await send('Runtime.evaluate', params, sessionId);
        if (exceptionDetails) throw new Error(result.description);
        return result.value;
      },
      close: () => send('Target.disposeBrowserContext', { browserContextId }),
    };
  }

  return { send, events, newPage, close: () => socket.terminate() };
}
