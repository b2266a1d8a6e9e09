// Someone's own Chromium, behind a tunnel that can be cut, and that person's hands on it.
import { once } from 'node:events';
import { createServer } from 'node:http';
import WebSocket, { WebSocketServer } from 'ws';
import { listen, LOOPBACK } from '../../scripts/serve/loopback.js';
import { connectCdp, startChromium, tempDir, until } from '../support/index.js';

/** Passes WebSockets on to `upstream`, and records the headers and commands that come through. */
export async function startTunnel() {
  const sockets = new Set();
  const upgrades = new WebSocketServer({ noServer: true });
  const version = (_, response) => response.end(JSON.stringify({ webSocketDebuggerUrl: `ws://${host}${tunnel.path}` }));
  const server = createServer(version).on('upgrade', async (request, socket, head) => {
    tunnel.requests.push(request);
    if (request.url === '/moved') return socket.end('HTTP/1.1 302 Found\r\nlocation: /\r\ncontent-length: 0\r\n\r\n');
    if (request.url !== tunnel.path || tunnel.isLost)
      return socket.end('HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n');
    if (tunnel.isCut) return socket.destroy();
    const far = new WebSocket(tunnel.upstream).on('error', () => socket.destroy());
    if (!(await once(far, 'open').catch(() => false))) return;
    upgrades.handleUpgrade(request, socket, head, (near) => {
      near.on('message', (data) => tunnel.commands.push(JSON.parse(data)));
      far.on('message', (data) => {
        const { method, params } = JSON.parse(data);
        if (method === 'Target.attachedToTarget') tunnel.targets.set(params.sessionId, params.targetInfo.targetId);
      });
      for (const [from, to] of [
        [near, far],
        [far, near],
      ]) {
        sockets.add(from);
        from.on('message', (data) => to.send(String(data)));
        from.on('close', () => (sockets.delete(from), to.terminate()));
      }
    });
  });
  const host = `${LOOPBACK}:${await listen(server, 0)}`;
  const tunnel = {
    host,
    url: `ws://${host}/devtools/browser/first`,
    /** Where it serves the browser, as its /json/version says. */
    path: '/devtools/browser/first',
    /** It answers 404 there too, as a tunnel that is restarting may. */
    isLost: false,
    upstream: '',
    isCut: false,
    requests: [],
    commands: [],
    /** The target of each session. */
    targets: new Map(),
    isInUse: () => sockets.size > 0,
    /** The methods that were sent to a target's own sessions. */
    sentTo: (targetId) =>
      new Set(
        tunnel.commands
          .filter(({ sessionId }) => tunnel.targets.get(sessionId) === targetId)
          .map(({ method }) => method),
      ),
    cut() {
      tunnel.isCut = true;
      sockets.forEach((socket) => socket.terminate());
    },
    mend: () => void (tunnel.isCut = false),
    stop() {
      tunnel.cut();
      server.close();
    },
  };
  return tunnel;
}

export async function startDesktop() {
  const chromium = await startChromium();
  const cdp = await connectCdp(chromium.endpoint);
  const downloads = tempDir();
  await cdp.send('Browser.setDownloadBehavior', { behavior: 'allow', downloadPath: downloads });

  async function tabOf(targetId) {
    const { sessionId } = await cdp.send('Target.attachToTarget', { targetId, flatten: true });
    const send = (method, params) => cdp.send(method, params, sessionId);
    const evaluate = async (expression) =>
      (await send('Runtime.evaluate', { expression, returnByValue: true, awaitPromise: true, userGesture: true }))
        .result.value;
    const text = () => evaluate('document.body.innerText');
    async function go(url) {
      await send('Page.navigate', { url });
      await until(() => evaluate(`location.href === '${url}' && document.readyState === 'complete'`));
    }
    await send('Page.enable');
    return { targetId, send, evaluate, text, go };
  }

  return {
    ...chromium,
    cdp,
    downloads,
    async newTab(url, fields) {
      const tab = await tabOf((await cdp.send('Target.createTarget', { url: 'about:blank', ...fields })).targetId);
      await tab.go(url);
      return tab;
    },
    async urls() {
      const { targetInfos } = await cdp.send('Target.getTargets', { filter: [{ type: 'page' }] });
      return targetInfos.map(({ url }) => url).sort();
    },
    async [Symbol.asyncDispose]() {
      cdp.close();
      await chromium.stop();
    },
  };
}
