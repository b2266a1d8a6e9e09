// Stands in for Cloudflare's Browser Run over REST. It checks and records guardrails, but does not enforce them.
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import WebSocket, { WebSocketServer } from 'ws';
import { z } from 'zod';
import { startChromium } from './chromium.js';
import { quickActions, refusal } from './quick-actions.js';
import { startStandIn } from './stand-in.js';

const ACCOUNT = 'account';
const BASE = `/client/v4/accounts/${ACCOUNT}/browser-rendering`;

const patterns = z
  .array(
    z
      .string()
      .regex(/^[\w.-]*\*?[\w.-]*$/)
      .min(1),
  )
  .max(50)
  .optional();
const sets = z
  .array(z.string().regex(/^(common-cdns$|https:\/\/)/))
  .max(4)
  .optional();
const CREATE = z.strictObject({
  keepAlive: z.coerce.number().int().min(60_000).max(600_000),
  guardrails: z
    .strictObject({
      allowedDomains: patterns,
      allowedDomainSets: sets,
      deniedDomains: patterns,
      deniedDomainSets: sets,
    })
    .optional(),
});

/**
 * @typedef {object} Browser
 * @property {() => Promise<(client: WebSocket) => void>} connect Gives what will serve one client's socket.
 * @property {Promise<unknown>} exited
 * @property {() => unknown} stop
 * @typedef {{id: string, browser: Browser, guardrails: unknown, sockets: Set<WebSocket>, idle: NodeJS.Timeout, state: 'open' | 'closing' | 'closed' | 'expired'}} Session
 */

/** @returns {Promise<Browser>} */
async function launchChromium() {
  const chromium = await startChromium();
  async function connect() {
    const upstream = new WebSocket(chromium.endpoint, { perMessageDeflate: false });
    await once(upstream, 'open');
    return (/** @type {WebSocket} */ client) => {
      for (const [from, to] of [
        [client, upstream],
        [upstream, client],
      ]) {
        from.on('message', (data) => to.send(data, { binary: false }));
        from.on('close', () => to.terminate()).on('error', () => {});
      }
    };
  }
  return { ...chromium, connect };
}

/** As in the real service, each session is a browser process of its own, unless `launch` gives something lighter. */
export async function startBrowserRun({ launch = launchChromium, maxSessions = Infinity } = {}) {
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  const commands = new EventEmitter();
  const upgrades = new WebSocketServer({ noServer: true });
  const quick = quickActions();
  const live = () => [...sessions.values()].filter(({ state }) => state === 'open' || state === 'closing');
  let launching = 0;
  let isStopped = false;

  /** @param {import('./stand-in.js').Call} call */
  async function create({ query, body }) {
    const { data, error } = CREATE.safeParse({ ...body, keepAlive: query.get('keep_alive') ?? 60_000 });
    if (error) return refusal(400, error.message);
    if (launching + live().length >= maxSessions) return rateLimited(1);
    launching += 1;
    const browser = await launch().finally(() => (launching -= 1));
    if (isStopped) browser.stop();
    const idle = setTimeout(browser.stop, data.keepAlive).unref();
    /** @type {Session} */
    const session = { id: randomUUID(), browser, guardrails: data.guardrails, sockets: new Set(), idle, state: 'open' };
    sessions.set(session.id, session);
    browser.exited.then(() => {
      clearTimeout(idle);
      session.sockets.forEach((socket) => socket.terminate());
      session.state = session.state === 'closing' ? 'closed' : 'expired';
    });
    return { body: { sessionId: session.id } };
  }

  /**
   * @param {Session} session
   * @returns {Promise<import('./stand-in.js').Answer>}
   */
  async function connect({ state, browser, sockets, idle }) {
    const serve = state === 'open' && (await browser.connect().catch(() => undefined));
    if (!serve) return refusal(410, 'Session expired');
    return {
      upgrade: (request) =>
        upgrades.handleUpgrade(request, request.socket, Buffer.alloc(0), (client) => {
          sockets.add(client.on('message', () => idle.refresh()).on('close', () => sockets.delete(client)));
          client.on('message', (data) => commands.emit('command', String(data)));
          serve(client);
        }),
    };
  }

  const server = await startStandIn('browser-run-token', async (call) => {
    const line = `${call.method} ${call.path.replace(BASE, '')}`;
    if (!call.path.startsWith(BASE)) return refusal(404, 'No such route');
    if (line === 'POST /devtools/browser') return create(call);
    if (/^POST \/\w+$/.test(line)) return quick.run(line.slice('POST /'.length), call.body);

    const [, route, id] = /^(.+)\/(.+)$/.exec(line) ?? [];
    const session = sessions.get(id);
    if (!session || session.state === 'closed') return refusal(404, 'Session not found');
    if (session.state === 'expired') return refusal(410, 'Session expired');
    if (route === 'GET /devtools/browser') return connect(session);
    if (route === 'GET /devtools/session') return { body: { sessionId: id } };
    if (route !== 'DELETE /devtools/browser') return refusal(404, 'No such route');
    session.state = 'closing';
    session.browser.stop();
    return { body: { status: 'closing' } };
  });

  return {
    ...server,
    sessions,
    live,
    /** Emits each CDP `command` as it was sent. */
    commands,
    /** Cuts every CDP socket, and leaves the browsers running. */
    cutSockets: () => upgrades.clients.forEach((socket) => socket.terminate()),
    settings: {
      OYSTER_PROVIDER: 'browser-run',
      OYSTER_BROWSER_RUN_URL: `${server.url}/client/v4`,
      OYSTER_ACCOUNT_ID: ACCOUNT,
      OYSTER_API_TOKEN: server.token,
    },
    async stop() {
      isStopped = true;
      server.stop();
      await Promise.all([quick.stop(), ...live().map(({ browser }) => browser.stop())]);
    },
  };
}

/** An answer for `fail`. @param {number} seconds */
export const rateLimited = (seconds) => ({
  ...refusal(429, 'Rate limit exceeded'),
  headers: { 'retry-after': String(seconds) },
});
